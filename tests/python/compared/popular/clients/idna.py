import idna


def call():
    try:
        idna.encode("a_b☃.example")
    except idna.IDNAError as error:
        refusal = str(error)
    return idna.encode("Königsstraße.example", uts46=True), idna.decode("xn--eckwd4c7c.xn--zckzah"), refusal
