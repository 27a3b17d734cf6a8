//! The small parsers: names, hosts, amounts, schedules, and text that is made safe.
#![no_main]

use jiff::Timestamp;
use scission_model::{
    AllowedHost, Grant, InternalHost, Key, Name, Period, Quantity, Registry, ResourceList, Resources, Schedule, Topic,
    text,
    wire::queues::{InvocationId, QueueName},
};

libfuzzer_sys::fuzz_target!(|word: &str| {
    assert!(
        Name::derive(word)
            .is_none_or(|name| name.parse::<Name>().is_ok() && name.with_suffix("abc").parse::<Name>().is_ok())
    );
    let _ = (word.parse::<Key>(), InternalHost::of(word), Registry::new(Name::least(), word, Vec::new()));
    if let Ok(allowed) = word.parse::<AllowedHost>() {
        assert!(!Grant::on_any_port(&[allowed.public_only()], word).permits([127, 0, 0, 1].into()));
    }

    let amount = Some(Quantity::Text(word.into()));
    let resources = Resources { limits: ResourceList { cpu: amount.clone(), memory: amount }, ..Resources::default() };
    assert!(resources.millicores() != Ok(Some(0)) && resources.memory_bytes() != Ok(Some(0)));

    let _ = (word.parse::<Topic>(), word.parse::<QueueName>(), word.parse::<InvocationId>());
    if let Ok(period) = word.parse::<Period>() {
        assert_eq!(period.to_string().parse(), Ok(period));
    }

    let now = Timestamp::constant(1_800_000_000, 0);
    if let Ok(schedule) = Schedule::parse(word, "", now) {
        assert!(schedule.after(now).is_none_or(|tick| tick > now));
    }

    assert!(!text::printable(word).contains('\x1b'));
    assert!(text::head_and_tail(word, 60).len() <= 60);
});
