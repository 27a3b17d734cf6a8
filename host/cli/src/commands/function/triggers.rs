//! The routes, timers and message queue triggers that call a function.

use anyhow::Result;
use scission_model::{FunctionReference, MqTrigger, MqTriggerSpec, Name, Object, Route, Spec, Timer, TimerSpec};

use crate::{
    api::{Api, if_offered},
    commands::route,
};

pub(super) struct Triggers {
    pub routes: Vec<Route>,
    pub timers: Vec<Timer>,
    pub mqtriggers: Vec<MqTrigger>,
}

impl Triggers {
    pub async fn of(api: &Api, function: &Name) -> Result<Self> {
        let calls_it = |reference: &FunctionReference| reference.names().any(|called| called == function);
        let mut timers = api.list::<TimerSpec>(false).await?;
        timers.retain(|timer| calls_it(&timer.spec.functionref));
        let mut mqtriggers = if_offered(api.list::<MqTriggerSpec>(false).await)?;
        mqtriggers.retain(|trigger| calls_it(&trigger.spec.functionref));
        Ok(Self { routes: route::list(api, false, Some(function)).await?, timers, mqtriggers })
    }

    /// Returns each one's kind and name.
    pub fn names(&self) -> Vec<String> {
        fn named<S: Spec>(objects: &[Object<S>]) -> Vec<String> {
            objects.iter().map(|object| format!("{} '{}'", S::NOUN, object.name())).collect()
        }
        [named(&self.routes), named(&self.timers), named(&self.mqtriggers)].concat()
    }
}
