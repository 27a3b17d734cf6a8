import ssl

import certifi


def call():
    context = ssl.create_default_context(cafile=certifi.where())
    subjects = [dict(part[0] for part in root["subject"]) for root in context.get_ca_certs()]
    roots = [subject for subject in subjects if subject.get("commonName") == "ISRG Root X1"]
    return roots, certifi.contents().count("BEGIN CERTIFICATE")
