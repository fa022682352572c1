"""A private certificate authority, made with the openssl program."""

import ssl

from servers import output_of


class Authority:
    def __init__(self, folder):
        self.folder = folder
        self.file = self._make("authority")

    def _make(self, name, *flags):
        """Returns a file that holds the key and the certificate."""
        path = self.folder / f"{name}.pem"
        path.write_text(output_of(
            "openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
            "-nodes", "-days", "2", "-subj", f"/CN={name}", "-keyout", "-", *flags))
        return path

    def issue(self, name):
        return self._make(name, "-CA", self.file, "-addext", "basicConstraints=CA:FALSE",
                          "-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1")

    def server_flags(self, name="server"):
        return ["-Z", "-o", f"ssl_chain_cert={self.issue(name)},ssl_ca_cert={self.file}"]

    def client(self, certificate=None):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(self.file)
        if certificate:
            context.load_cert_chain(certificate)
        return context
