//! The chat in examples/, as its page of the manual deploys it and as Node runs it.

use std::net::TcpStream;

use crate::support::{NpmProject, Page, Running, Server, Tenant, WebSocket, eventually, free_address, node};

fn two_people_talk(url: &str) {
    let mut people = [WebSocket::connect(url), WebSocket::connect(url)];
    for (speaker, message) in ["Hello, <b>Grace</b>", "Grüß dich, Ada"].into_iter().enumerate() {
        people[speaker].send_text(message);
        people.iter_mut().for_each(|person| assert_eq!(person.text(), message));
    }
    people[0].send_text(&"x".repeat(4097));
    assert_eq!(people[0].close_code(), 1009);
    assert_eq!(people[1].ask("Still here"), "Still here");
}

#[test]
fn the_chat_example_carries_messages_between_two_clients_as_under_node() {
    let chat = NpmProject::install("examples/chat");
    let (_registry, registry) = chat.start_registry();
    let t = Tenant::on(Server::start(&format!("--registry npm=http://{registry}")));
    Page::of("examples/README.md", "## JavaScript: a chat", Some("\n## "))
        .replacing("http://127.0.0.1:8888", &t.router())
        .follow(&t.path(""), &[("SCISSION_DATA_DIR", &t.server().data_dir())]);
    two_people_talk(&format!("{}/chat", t.router()));

    let (address, mut node) = (free_address(), node());
    node.arg(chat.path("index.js")).env("PORT", address.rsplit(':').next().unwrap());
    let _node = Running::start(&mut node, &chat.path("node.log"));
    eventually("Node listens", || TcpStream::connect(&address).is_ok());
    two_people_talk(&format!("http://{address}/"));
}
