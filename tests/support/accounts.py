"""Signing in, as a browser would."""

import re
import time

from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value
from allauth.usersessions.models import UserSession
from django.test import Client
from django.urls import reverse

PASSWORD = "correct horse battery"


def client_of(user):
    client = Client()
    client.force_login(user)
    UserSession.objects.create(user=user, session_key=client.session.session_key, ip="127.0.0.1")
    return client


def try_password(name, password=PASSWORD, client=None, **request):
    return (client or Client()).post(reverse("account_login"), {"login": name, "password": password}, **request)


def is_signed_in(client):
    return client.get(reverse("account")).status_code == 200


def signs_in(name, password=PASSWORD, **request):
    try_password(name, password, client := Client(), **request)
    return is_signed_in(client)


def secret_from(client, url, data=None):
    """Post a form that makes a token or a link, and read it off the page that follows."""
    return re.search(r'id="secret"[^>]*>([^<]+)<', client.post(url, data, follow=True).text)[1]


def join(link, name, client=None):
    return (client or Client()).post(link, {"username": name, "password1": PASSWORD, "password2": PASSWORD})


def sets_password(link, password=PASSWORD):
    visitor = Client()
    opened = visitor.get(link)
    form = {"password1": password, "password2": password}
    return opened.status_code == 302 and visitor.post(opened.url, form).status_code == 302


def code_for(secret, steps_ahead=0):
    return format_hotp_value(hotp_value(secret, int(time.time()) // 30 + steps_ahead))


def set_up_second_factor(client):
    """Returns its secret, and the recovery codes."""
    activate = reverse("mfa_activate_totp")
    secret = re.search(r'id="authenticator_secret" value="(\w+)"', client.get(activate).text)[1]
    codes = client.post(activate, {"code": code_for(secret)}, follow=True).text
    return secret, re.search(r"<textarea[^>]*>([^<]*)<", codes)[1].split()
