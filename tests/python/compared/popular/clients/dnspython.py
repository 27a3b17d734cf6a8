import dns.message
import dns.query
import dns.resolver
import dns.rrset
import dns.zone

ZONE = "@ 60 SOA ns admin 1 2 3 4 5\n@ NS ns\nns A 192.0.2.1\n"


def listen(_tls):
    from servers import serve_connections

    def answer(connection):
        query, _ = dns.query.receive_tcp(connection)
        response = dns.message.make_response(query)
        response.answer.append(dns.rrset.from_text(query.question[0].name, 60, "IN", "MX", "10 mail.shop.example."))
        dns.query.send_tcp(connection, response)

    return serve_connections(answer)


def call(given):
    resolver = dns.resolver.Resolver(configure=False)
    resolver.port, resolver.timeout, resolver.lifetime = given.port, 300, 300
    resolver.nameservers = ["127.0.0.1"]
    records = resolver.resolve("shop.example.", "MX", tcp=True)
    return [record.to_text() for record in records], dns.zone.from_text(ZONE, "shop.example.").to_text()
