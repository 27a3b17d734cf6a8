//! Triggers on brokers: kills, TLS, the address guard, and brokers that freeze.

use crate::support::{
    Backends, Gate, Server, Tenant,
    broker::{Broker, ECHO, await_trigger, echoed},
    eventually,
};

/// Starts a call for a message, and holds it at the gate. Returns the topics of the messages and of the responses.
fn hold_a_message(t: &Tenant, broker: &Broker, gate: &Gate) -> [String; 2] {
    let [input, responses] = [(); 2].map(|()| broker.topic());
    let login = broker.store_login(t, Backends::PASSWORD);
    let wait = if broker.is_rabbitmq() { "" } else { "--metadata ackWait=1s" };
    t.deploy("f", ECHO, &gate.flags());
    t.run(&format!("mqt create --name m --function f {login} --topic {input} --resptopic {responses} {wait}"));
    let held = gate.held();
    broker.publish(&input, "hold");
    eventually("the call is at the gate", || gate.held() > held);
    [input, responses]
}

#[test]
fn a_message_whose_call_was_cut_short_by_a_kill_is_delivered_again() {
    let (t, gate, nats) = (Tenant::new(), Gate::start(), Broker::start("nats"));
    let (neighbour, rabbitmq) = (t.neighbour(), Broker::shared_rabbitmq());
    let held = [(&t, &nats), (&neighbour, rabbitmq)].map(|(t, broker)| (broker, hold_a_message(t, broker, &gate)));
    t.server_mut().restart(|_| held.iter().for_each(|(broker, [input, _])| broker.await_backlog(input, 1)));
    eventually("both calls are at the gate again", || gate.held() == 4);
    gate.open();
    for (broker, [input, responses]) in &held {
        assert_eq!(echoed(&broker.take(responses)).0, "hold");
        broker.await_backlog(input, 0);
    }
}

#[test]
fn tls_verifies_the_brokers_name_and_authority() {
    let (t, nats) = (Tenant::new(), Broker::start("tls-nats"));
    t.deploy("f", ECHO, "");
    let (user, password) = (Backends::USER, Backends::PASSWORD);
    let nats_login = format!("--from-literal token={password} --from-file cert=cert --from-file key=key");
    let rabbitmq_login = format!("--from-literal username={user} --from-literal password={password}");
    for (kind, broker, url, port, login) in [
        ("nats-jetstream", &nats, "natsServer=tls", 0, nats_login),
        ("rabbitmq", Broker::shared_rabbitmq(), "host=amqps", 1, rabbitmq_login),
    ] {
        let [input, responses] = [(); 2].map(|()| broker.topic());
        for (name, file) in [("ca", "ca.pem"), ("cert", "client.pem"), ("key", "client.key")] {
            t.write(name, broker.read(file));
        }
        t.run(&format!("secret create --name {kind}-trusting {login} --from-file ca=ca"));
        t.run(&format!("secret create --name {kind}-wary {login}"));
        let flags = |host: &str, secret: &str| {
            format!("--name {kind} --secret {kind}-{secret} --metadata {url}://{host}:{}", broker.ports[port])
        };
        let create = format!("mqt create --function f --mqtype {kind} --topic {input} --resptopic {responses}");
        t.fail(&format!("{create} {}", flags("localhost", "wary")), "UnknownIssuer");
        t.fail(&format!("mqt update {}", flags("127.0.0.1", "trusting")), "not valid for name");
        t.run(&format!("mqt update {}", flags("localhost", "trusting")));
        broker.publish(&input, "sealed");
        assert_eq!(echoed(&broker.take(&responses)).0, "sealed");
    }
    let plain = Broker::start("open-nats");
    let create = "mqt create --name plain --function f --mqtype nats-jetstream --topic a";
    t.fail(&format!("{create} --metadata natsServer=tls://{}", plain.authority()), "the server has none");
}

#[test]
fn only_the_namespaces_that_the_operator_lists_reach_a_private_broker() {
    let (mut t, broker) = (Tenant::on(Server::start("--private-hosts trusted")), Broker::start("open-nats"));
    let (topic, port) = (broker.topic(), broker.ports[0]);
    let create = format!("mqt create --function f --topic {topic} --mqtype");
    t.deploy("f", ECHO, "");
    for (name, broker) in
        [("a", "nats-jetstream --metadata natsServer=localhost"), ("b", "rabbitmq --metadata host=127.0.0.1")]
    {
        t.fail(&format!("{create} {broker}:{port} --name {name}"), "--private-hosts");
        await_trigger(&t, name, "BrokerForbidden", "its address is private");
    }
    t.namespace = "trusted".into();
    t.deploy("f", ECHO, "");
    t.run(&format!("{create} nats-jetstream --metadata natsServer=localhost:{port} --name a"));
    t.fail(&format!("{create} rabbitmq --metadata host=127.0.0.1:{port} --name b"), "check the port");
}

#[test]
#[ignore = "slow: it waits for heartbeats, and starts a RabbitMQ of its own"]
fn a_frozen_broker_is_noticed_and_an_idle_one_is_not_mistaken_for_it() {
    for name in ["nats", "rabbitmq"] {
        let (t, gate, broker) = (Tenant::new(), Gate::start(), Broker::start(name));
        let [input, responses] = hold_a_message(&t, &broker, &gate);
        std::thread::sleep(std::time::Duration::from_secs(25));
        assert_eq!(gate.held(), 1);
        gate.open();
        assert_eq!(echoed(&broker.take(&responses)).0, "hold");

        broker.process.signal("STOP");
        await_trigger(&t, "m", "BrokerUnavailable", "");
        broker.process.signal("CONT");
        await_trigger(&t, "m", "Connected", "");
        broker.publish(&input, "thawed");
        eventually("the message is answered", || echoed(&broker.take(&responses)).0 == "thawed");

        broker.store_login(&t, "outdated-password");
        await_trigger(&t, "m", "BrokerUnavailable", "check the secret's username and password");
    }
}
