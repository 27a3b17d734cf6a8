//! Triggers on NATS JetStream and RabbitMQ.

use std::time::Duration;

use serde_json::json;

use crate::support::{
    Backends, Gate, Tenant, assert_contains,
    broker::{Broker, ECHO, await_trigger, echoed},
    eventually, on_each_engine,
    puppet::dead_letters,
};

fn messages_reach_the_function_and_their_outcomes_the_broker(t: &Tenant, broker: &Broker) {
    let [input, responses, errors] = [(); 3].map(|()| broker.topic());
    let login = broker.store_login(t, Backends::PASSWORD);
    t.deploy("f", ECHO, "");
    broker.publish(&input, "early");
    t.run(&format!(
        "mqt create --name m --function f {login} --topic {input} --resptopic {responses} --errortopic {errors} --maxretries 1"
    ));
    let (body, headers) = echoed(&broker.take(&responses));
    assert_eq!((&*body, &headers["content-type"]), ("early", &json!("application/json")));
    assert_eq!(headers["x-fission-mqtrigger-topic"], input);

    // The error topic would refuse the message if it kept the second header.
    let headers = json!({ "X-Order": "caf\u{e9}", "Nats-Expected-Stream": input });
    broker.call(json!(["publish", input, { "body": "fail", "contentType": "text/csv", "headers": headers }]));
    let failed = broker.take(&errors);
    assert_eq!((&failed["body"], &failed["contentType"]), (&json!("fail"), &json!("text/csv")));
    assert_eq!(failed["headers"]["x-order"], "caf\u{e9}");
    assert_eq!(failed["headers"]["x-fission-error-status"], "500");
    assert_eq!(failed["headers"]["x-fission-invocation-depth"], "1");
    assert_eq!(failed["isPersistent"] == true, broker.is_rabbitmq());

    let headers = json!({ "X-Count": 3, "X-Fission-Params-Id": "forged" });
    broker.call(json!(["publish", input, { "body": "a,b", "contentType": "text/csv", "headers": headers }]));
    let response = broker.take(&responses);
    let (body, headers) = echoed(&response);
    assert_eq!((&*body, &response["contentType"]), ("a,b", &json!("text/x-echo")));
    assert_eq!((&headers["content-type"], &headers["x-count"]), (&json!("text/csv"), &json!("3")));
    assert!(headers["x-fission-params-id"].is_null(), "{headers}");

    // None of these holds up the messages behind it.
    broker.publish(&input, "large");
    broker.call(json!(["publishOdd", input, "odd"]));
    let long = "y".repeat(300_000);
    ["", &long].into_iter().for_each(|body| broker.publish(&input, body));
    let (body, headers) = echoed(&broker.take(&responses));
    assert_eq!((&*body, &headers["kept"], &headers["binary"]), ("odd", &json!("7"), &json!(null)));
    assert_eq!([(); 2].map(|()| echoed(&broker.take(&responses)).0), ["", &long]);
    let dead = t.json("fn dlq list")["items"].take();
    assert_eq!(dead.as_array().unwrap().len(), 1);
    assert_contains(dead[0]["reason"].as_str().unwrap(), &responses);

    t.run("mqt delete --name m");
    broker.await_backlog(&input, 0);
}

#[test]
fn nats_messages_reach_the_function_and_their_outcomes_the_broker() {
    messages_reach_the_function_and_their_outcomes_the_broker(&Tenant::new(), &Broker::start("nats"));
}

#[test]
fn rabbitmq_messages_reach_the_function_and_their_outcomes_the_broker() {
    messages_reach_the_function_and_their_outcomes_the_broker(&Tenant::new(), Broker::shared_rabbitmq());
}

#[test]
fn without_an_error_topic_a_failure_is_a_dead_letter_whose_redrive_answers_on_the_broker() {
    let broker = Broker::start("nats");
    on_each_engine(|t| {
        let [input, responses] = [(); 2].map(|()| broker.topic());
        let login = broker.store_login(t, Backends::PASSWORD);
        t.deploy("f", ECHO, "");
        t.run(&format!("mqt create --name m --function f {login} --topic {input}.* --resptopic {responses}"));
        broker.publish(&format!("{input}.new"), "fail");
        eventually("there is a dead letter", || dead_letters(t, "--mqtrigger m").len() == 1);
        broker.await_backlog(&input, 0);

        t.run("fn update --name f --env-var MENDED=1");
        t.run("fn dlq redrive --mqtrigger m --all");
        let (body, headers) = echoed(&broker.take(&responses));
        assert_eq!((&*body, &headers["nats-subject"]), ("fail", &json!(format!("{input}.new"))));
    });
}

#[test]
fn a_trigger_reports_a_wrong_password_and_an_absent_broker_and_recovers_from_both() {
    let (t, mut broker) = (Tenant::new(), Broker::start("nats"));
    let [input, responses] = [(); 2].map(|()| broker.topic());
    let login = broker.store_login(&t, "outdated-password");
    t.deploy("f", ECHO, "");
    t.run(&format!("mqt create --name m --function f {login} --topic {input} --resptopic {responses} --no-wait"));
    let message = await_trigger(&t, "m", "BrokerUnavailable", "check the secret's username and password");
    assert!(!message.contains("outdated"), "{message}");
    broker.store_login(&t, Backends::PASSWORD);
    await_trigger(&t, "m", "Connected", "");

    let authority = broker.authority();
    broker.restart(|| drop(await_trigger(&t, "m", "BrokerUnavailable", &authority)));
    broker.publish(&input, "after");
    assert_eq!(echoed(&broker.take(&responses)).0, "after");
    await_trigger(&t, "m", "Connected", "");
}

fn concurrent_bounds_the_calls_in_flight(t: &Tenant, broker: &Broker, flags: &str) {
    let gate = Gate::start();
    let [input, responses] = [(); 2].map(|()| broker.topic());
    let login = broker.store_login(t, Backends::PASSWORD);
    t.deploy("f", ECHO, &gate.flags());
    t.run(&format!(
        "mqt create --name m --function f {login} --topic {input} --resptopic {responses} --metadata concurrent=3 {flags}"
    ));
    (0..5).for_each(|_| broker.publish(&input, "hold"));
    eventually("three calls are at the gate", || gate.held() == 3);
    // The old connection lasts until its calls have ended, so no message comes twice.
    t.run("mqt update --name m --maxretries 1 --no-wait");
    // NATS would deliver a message again after its ackWait, if no progress were reported.
    std::thread::sleep(Duration::from_millis(1500));
    assert_eq!(gate.held(), 3);
    gate.open();
    (0..5).for_each(|_| assert_eq!(echoed(&broker.take(&responses)).0, "hold"));
    broker.publish(&input, "last");
    assert_eq!(echoed(&broker.take(&responses)).0, "last");
    broker.await_backlog(&input, 0);
    assert!(broker.call(json!(["take", responses])).is_null());
}

#[test]
fn concurrent_bounds_the_calls_in_flight_and_a_slow_call_keeps_its_message() {
    let t = Tenant::new();
    concurrent_bounds_the_calls_in_flight(&t, &Broker::start("nats"), "--metadata ackWait=1s");
    concurrent_bounds_the_calls_in_flight(&t.neighbour(), Broker::shared_rabbitmq(), "");
}

#[test]
fn a_nats_trigger_says_what_is_wrong_with_a_stream_or_a_consumer() {
    let (t, broker) = (Tenant::new(), Broker::start("open-nats"));
    let [input, responses] = [(); 2].map(|()| broker.topic());
    t.deploy("f", ECHO, "");
    let create =
        format!("mqt create --function f --mqtype nats-jetstream --metadata natsServer={}", broker.authority());
    for (name, filter) in [("narrow", format!("{input}.other")), ("fitting", input.clone())] {
        let config = json!({ "durable_name": name, "ack_policy": "explicit", "filter_subject": filter });
        broker.call(json!(["addConsumer", input, config]));
    }
    for (name, flags, part) in [
        ("a", "--topic absent".into(), "no stream takes the subject absent"),
        ("b", format!("--topic {input} --errortopic absent"), "no stream takes the subject absent"),
        ("c", "--topic *.new".into(), "choose one with --metadata stream=NAME"),
        ("d", format!("--topic {input} --metadata stream={responses}"), "correct --topic or the setting stream"),
        ("e", format!("--topic {input} --metadata consumer=narrow"), "does not have the filter subject"),
    ] {
        t.fail(&format!("{create} --name {name} {flags}"), part);
        t.run(&format!("mqt delete --name {name}"));
    }
    t.fail(&format!("{create} --name m --topic {input} --metadata password=x"), "--secret");

    // These are the settings of Fission's example.
    let settings = format!("--metadata stream={input} --metadata consumer=fitting --metadata account=$G");
    t.run(&format!("{create} --name m --topic {input} --resptopic {responses} {settings}"));
    broker.publish(&input, "first");
    assert_eq!(echoed(&broker.take(&responses)).0, "first");
    broker.await_backlog(&input, 0);

    // The trigger's own consumer follows its topic.
    t.run(&format!("{create} --name own --topic {input}.old --resptopic {responses}"));
    t.run(&format!("mqt update --name own --topic {input}.new"));
    ["old", "new"].into_iter().for_each(|word| broker.publish(&format!("{input}.{word}"), word));
    assert_eq!(echoed(&broker.take(&responses)).0, "new");
}

#[test]
fn missing_rabbitmq_queues_are_declared_again() {
    let (t, broker) = (Tenant::new(), Broker::shared_rabbitmq());
    let [input, responses] = ["in", "out"].map(|end| format!("{}-{end}", t.namespace));
    let login = broker.store_login(&t, Backends::PASSWORD);
    t.deploy("f", ECHO, "");
    let create = format!("mqt create --function f {login} --topic {input} --resptopic {responses}");
    t.fail(&format!("{create} --name elsewhere --metadata vhostName=absent"), "vhost absent not found");
    t.run(&format!("{create} --name m --metadata queueName={input}"));

    broker.call(json!(["delete", responses]));
    broker.publish(&input, "first");
    eventually("the response's queue is back", || broker.call(json!(["exists", responses])) == true);
    assert_eq!(echoed(&broker.take(&responses)).0, "first");

    broker.call(json!(["delete", input]));
    eventually("the trigger's queue is back", || broker.call(json!(["exists", input])) == true);
    broker.publish(&input, "second");
    eventually("the second is answered", || echoed(&broker.take(&responses)).0 == "second");
}
