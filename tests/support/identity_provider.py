"""An OpenID Connect provider on loopback: the code flow, with a client secret, PKCE and signed tokens."""

import hashlib
import json
import secrets
import threading
import time
from base64 import urlsafe_b64encode
from contextlib import contextmanager
from urllib.parse import urlencode

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa
from werkzeug import Request, Response
from werkzeug.serving import make_server
from werkzeug.utils import redirect

CLIENT_ID, CLIENT_SECRET, SUBJECT = "triage", "the client's secret", "id-1"


class Provider:
    def __init__(self):
        self.url = None
        self.claims = {}
        """Of the one person, who is signed in here and agrees to everything."""
        self.id_token_faults = {}
        self._key = rsa.generate_private_key(65537, 2048)
        self._challenges = {}

    def signed(self, issuer, **claims):
        now = int(time.time())
        usual = {"iss": issuer, "aud": CLIENT_ID, "sub": SUBJECT, "iat": now, "exp": now + 60}
        return jwt.encode(usual | claims, self._key, "RS256", {"kid": "key"})

    @Request.application
    def __call__(self, request):
        issuer, query, form = request.host_url.rstrip("/"), request.args, request.form
        match request.path:
            case "/.well-known/openid-configuration":
                endpoints = {f"{name}_endpoint": f"{issuer}/{name}" for name in ("authorization", "token", "userinfo")}
                answer = endpoints | {"issuer": issuer, "jwks_uri": f"{issuer}/keys"}
            case "/keys":
                answer = {"keys": [jwt.algorithms.RSAAlgorithm.to_jwk(self._key.public_key(), True) | {"kid": "key"}]}
            case "/authorization":
                self._challenges[code := secrets.token_hex()] = query["code_challenge"]
                return redirect(f"{query['redirect_uri']}?{urlencode({'code': code, 'state': query['state']})}")
            case "/token":
                proof = urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).decode().rstrip("=")
                if (form["client_secret"], proof) != (CLIENT_SECRET, self._challenges.pop(form["code"], None)):
                    return Response(status=400)
                groups = {name: value for name, value in self.claims.items() if name == "groups"}
                id_token = self.signed(issuer, **groups | self.id_token_faults)
                answer = {"access_token": "access", "token_type": "Bearer", "id_token": id_token}
            case "/userinfo" if request.headers["Authorization"] == "Bearer access":
                answer = {"sub": SUBJECT} | {name: value for name, value in self.claims.items() if name != "groups"}
            case _:
                return Response(status=404)
        return Response(json.dumps(answer), mimetype="application/json")


@contextmanager
def identity_provider():
    provider = Provider()
    server = make_server("127.0.0.1", 0, provider, threaded=True)
    provider.url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    try:
        yield provider
    finally:
        server.shutdown()
        server.server_close()
