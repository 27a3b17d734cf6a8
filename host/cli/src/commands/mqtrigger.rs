//! `scission mqtrigger`

use anyhow::{Result, anyhow};
use clap::{Args, Subcommand};
use scission_model::{FunctionReference, FunctionSpec, MqTrigger, MqTriggerSpec, Name, QueueType};

use super::common::{Deleting, Get, Listing, OrNothing, Shown, announce, key_and_value, spelling, value_or_nothing};
use crate::{
    api::Api,
    global::Global,
    lacking,
    output::{self, Usage},
    specs::Saving,
    wait,
};

#[derive(Subcommand)]
pub enum Command {
    /// Call a function for each message of a topic, and wait until the trigger is listening
    Create {
        /// The trigger's name [default: the function's name]
        #[arg(long)]
        name: Option<Name>,
        #[command(flatten)]
        change: Change,
        #[command(flatten)]
        saving: Saving,
    },
    /// Change a trigger
    Update {
        /// The trigger's name
        #[arg(long)]
        name: Name,
        #[command(flatten)]
        change: Change,
    },
    /// Show one trigger
    Get(Get),
    /// List triggers, with their states
    List(Listing),
    /// Delete a trigger; the messages in its queue become dead letters
    Delete {
        /// The trigger's name
        #[arg(long)]
        name: Name,
        #[command(flatten)]
        deleting: Deleting,
    },
}

#[derive(Args)]
pub struct Change {
    /// The function to call
    #[arg(long, value_name = "NAME")]
    function: Option<Name>,
    /// Where the topics are: statestore for built-in ones, nats-jetstream or rabbitmq [default: statestore]
    #[arg(long, value_parser = lacking::queue_type, value_name = "TYPE")]
    mqtype: Option<QueueType>,
    /// The built-in topic, NATS subject or RabbitMQ queue to take messages from
    #[arg(long)]
    topic: Option<String>,
    /// A topic that gets the body of each successful response; '' removes it
    #[arg(long, value_name = "TOPIC")]
    resptopic: Option<String>,
    /// A topic that gets each message whose attempts have all failed; '' removes it [default: such a message becomes a
    /// dead letter]
    #[arg(long, value_name = "TOPIC")]
    errortopic: Option<String>,
    /// How many times a message is tried again after its first attempt fails [default: 0]
    #[arg(long, value_name = "COUNT")]
    maxretries: Option<u32>,
    /// The Content-Type that the function gets; '' removes it [default: the message's own, or else application/json]
    #[arg(long, short, value_name = "TYPE")]
    contenttype: Option<String>,
    /// A setting, such as the broker's address or concurrent=8; KEY= removes it
    #[arg(long, value_parser = key_and_value, value_name = "KEY=VALUE")]
    metadata: Vec<(String, String)>,
    /// A secret with more such settings, for the broker's credentials; '' removes it
    #[arg(long, value_parser = value_or_nothing::<Name>, value_name = "NAME")]
    secret: Option<OrNothing<Name>>,
    /// Return without waiting until the trigger is listening
    #[arg(long)]
    no_wait: bool,
}

impl Change {
    /// Returns the new trigger's spec, and the name of its function.
    fn new_spec(&self) -> Result<(MqTriggerSpec, &Name)> {
        let function = self.function.as_ref().ok_or(Usage("name the function with --function"))?;
        let mut spec = MqTriggerSpec {
            functionref: FunctionReference::to(function),
            message_queue_type: QueueType::default(),
            topic: self.topic.clone().ok_or(Usage("name the topic with --topic"))?,
            resp_topic: String::new(),
            error_topic: String::new(),
            max_retries: 0,
            content_type: String::new(),
            metadata: Default::default(),
            secret: None,
        };
        self.apply(&mut spec);
        Ok((spec, function))
    }

    fn apply(&self, spec: &mut MqTriggerSpec) {
        self.function.iter().for_each(|function| spec.functionref = FunctionReference::to(function));
        for (flag, field) in [
            (&self.topic, &mut spec.topic),
            (&self.resptopic, &mut spec.resp_topic),
            (&self.errortopic, &mut spec.error_topic),
            (&self.contenttype, &mut spec.content_type),
        ] {
            flag.iter().for_each(|value| field.clone_from(value));
        }
        spec.message_queue_type = self.mqtype.unwrap_or(spec.message_queue_type);
        spec.max_retries = self.maxretries.unwrap_or(spec.max_retries);
        spec.metadata.extend(self.metadata.iter().cloned());
        spec.metadata.retain(|_, value| !value.is_empty());
        self.secret.iter().for_each(|secret| spec.secret.clone_from(secret));
    }

    async fn connect(&self, global: &Global) -> Result<Api> {
        let api = Api::connect(global).await?;
        if let Some(function) = &self.function {
            api.get::<FunctionSpec>(function).await?;
        }
        Ok(api)
    }

    async fn conclude(&self, api: &Api, trigger: &MqTrigger, outcome: &str) -> Result<()> {
        let name = trigger.name();
        if self.no_wait {
            return announce::<MqTriggerSpec>(name, outcome);
        }
        wait::ready(api, trigger).await.map_err(|error| {
            anyhow!(
                "{error:#}\nThe trigger was {outcome}, and starts once that is mended; to change it, use `scission mqtrigger update --name {name}`."
            )
        })?;
        announce::<MqTriggerSpec>(name, &format!("{outcome}; it is listening to {}", source(&trigger.spec)))
    }
}

impl Command {
    pub async fn run(self, global: &Global) -> Result<()> {
        let connect = || Api::connect(global);
        match self {
            Self::Create { name, change, saving } => {
                let (spec, function) = change.new_spec()?;
                let name = name.as_ref().unwrap_or(function);
                if let Some(mut draft) = saving.draft(global)? {
                    draft.add(&MqTrigger::new(draft.key(name), spec))?;
                    return draft.finish::<MqTriggerSpec>(name);
                }
                let api = change.connect(global).await?;
                change.conclude(&api, &api.create(&MqTrigger::new(api.key(name), spec)).await?, "created").await
            }
            Self::Update { name, change } => {
                let api = change.connect(global).await?;
                let trigger = api.modify(&name, |trigger: &mut MqTrigger| change.apply(&mut trigger.spec)).await?;
                change.conclude(&api, &trigger, "updated").await
            }
            Self::Get(get) => get.print(&connect().await?.get::<MqTriggerSpec>(&get.name).await?).map(drop),
            Self::List(listing) => {
                listing.print(&connect().await?.list::<MqTriggerSpec>(listing.all_namespaces).await?)
            }
            Self::Delete { name, deleting } => deleting.delete::<MqTriggerSpec>(&connect().await?, &name, false).await,
        }
    }
}

/// Says where a trigger's messages come from.
pub fn source(spec: &MqTriggerSpec) -> String {
    match spec.is_built_in() {
        true => format!("topic '{}'", spec.topic),
        false => format!("'{}' on {}", spec.topic, spelling(&spec.message_queue_type)),
    }
}

impl Shown for MqTriggerSpec {
    const NARROW: usize = 7;
    const HEADINGS: &[&str] = &[
        "Function",
        "Type",
        "Topic",
        "State",
        "Retries",
        "Response topic",
        "Error topic",
        "Content type",
        "Settings",
        "Secret",
        "Problem",
    ];

    fn fields(MqTrigger { metadata, spec, status, .. }: &MqTrigger) -> Vec<String> {
        let or_dash = |text: &str| if text.is_empty() { "-".into() } else { text.to_owned() };
        vec![
            spec.functionref.to_string(),
            spelling(&spec.message_queue_type),
            spec.topic.clone(),
            output::state(&status.readiness, metadata),
            spec.max_retries.to_string(),
            or_dash(&spec.resp_topic),
            or_dash(&spec.error_topic),
            spec.content_type.clone(),
            spec.metadata.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(", "),
            spec.secret.as_deref().unwrap_or_default().into(),
            status.readiness.message().into(),
        ]
    }
}
