"""Servers on loopback that speak TLS, with certificates from an authority of the test's own."""

import ssl
from contextlib import contextmanager
from email import message_from_bytes, policy

import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.support.programs import free_port, running

NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
http {{
    upstream triage {{ {upstreams} }}
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {{
        listen 127.0.0.1:{port} {tls};
        client_max_body_size 2049m;
        location / {{
            proxy_pass http://triage;
            proxy_set_header Host $http_host;
            proxy_set_header X-Forwarded-For $remote_addr;
        }}
    }}
}}
"""


class Certificates:
    def __init__(self, folder):
        authority = trustme.CA()
        self.folder, self.authority, self.server = folder, folder / "authority.pem", folder / "server.pem"
        authority.cert_pem.write_to_path(self.authority)
        authority.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(self.server)


def nginx(folder, port, upstreams, certificate=None):
    """Set up as the manual says."""
    tls = f"ssl; ssl_certificate {certificate}; ssl_certificate_key {certificate}" if certificate else ""
    servers = "".join(f"server 127.0.0.1:{upstream}; " for upstream in upstreams)
    (configuration := folder / "nginx.conf").write_text(NGINX.format(port=port, upstreams=servers, tls=tls))
    return running("nginx", "-e", "stderr", "-p", folder, "-c", configuration, port=port)


def tls_redis(certificates, port):
    keys = ["--tls-cert-file", certificates.server, "--tls-key-file", certificates.server, "--tls-auth-clients", "no"]
    return running(
        "redis-server", "--bind", "127.0.0.1", "--port", 0, "--tls-port", port, *keys, "--save", "", port=port
    )


@contextmanager
def mail_server(certificates, scheme):
    """Yields its URL, and the list that its mail goes to."""
    context, received = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), []
    context.load_cert_chain(certificates.server)

    class Inbox:
        async def handle_DATA(self, server, session, envelope):
            received.append(message_from_bytes(envelope.content, policy=policy.default))
            return "250 OK"

    def check(server, session, envelope, mechanism, given):
        return AuthResult(success=(given.login, given.password) == (b"triage", b"p@ss"), handled=False)

    is_starttls = scheme == "smtp+tls"
    tls = {"tls_context": context, "require_starttls": True} if is_starttls else {"ssl_context": context}
    options = {"authenticator": check, "auth_required": is_starttls, "auth_require_tls": is_starttls}
    server = Controller(Inbox(), "127.0.0.1", free_port(), **tls, **options)
    server.start()
    try:
        yield f"{scheme}://triage:p%40ss@localhost:{server.port}", received
    finally:
        server.stop()
