//! Callbacks that are told which group of pods has changed.

use parking_lot::Mutex;
use scission_model::Key;

type Listener = Box<dyn Fn(&Key) + Send>;

#[derive(Default)]
pub(crate) struct Listeners(Mutex<Vec<Listener>>);

impl Listeners {
    /// Calls the listener for each later change. The listener must not block.
    pub fn add(&self, listener: impl Fn(&Key) + Send + 'static) {
        self.0.lock().push(Box::new(listener));
    }

    /// Call this only once the change can be read, or a listener might act on the old state and miss the new.
    pub fn notify(&self, group: &Key) {
        for listener in self.0.lock().iter() {
            listener(group);
        }
    }
}
