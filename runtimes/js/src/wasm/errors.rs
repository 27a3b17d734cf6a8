//! The interpreter's errors, as JavaScript's classes.

use wasmi::{
    Error, TrapCode,
    errors::{ErrorKind, InstantiationError},
};

/// Returns the name of the error's class, and its message.
pub fn describe(error: &Error) -> (&'static str, String) {
    let (class, message) = match (error.as_trap_code(), error.kind()) {
        (Some(trap), _) => describe_trap(trap),
        (_, ErrorKind::Instantiation(cause)) => match cause {
            InstantiationError::ElementSegmentDoesNotFit { .. } => describe_trap(TrapCode::TableOutOfBounds),
            InstantiationError::FailedToInstantiateMemory(_) | InstantiationError::FailedToInstantiateTable(_) => {
                ("RangeError", None)
            }
            _ => ("LinkError", None),
        },
        (_, ErrorKind::Memory(_) | ErrorKind::Table(_)) => ("RangeError", None),
        _ => ("RuntimeError", None),
    };
    (class, message.map_or_else(|| error.to_string(), Into::into))
}

/// The class of a trap's error, and V8's message for it, which programs look for.
fn describe_trap(trap: TrapCode) -> (&'static str, Option<&'static str>) {
    let message = match trap {
        TrapCode::StackOverflow => return ("RangeError", Some("Maximum call stack size exceeded")),
        TrapCode::UnreachableCodeReached => "unreachable",
        TrapCode::MemoryOutOfBounds => "memory access out of bounds",
        TrapCode::TableOutOfBounds => "table index is out of bounds",
        TrapCode::IndirectCallToNull | TrapCode::BadSignature => "null function or function signature mismatch",
        TrapCode::IntegerDivisionByZero => "divide by zero",
        TrapCode::BadConversionToInteger => "float unrepresentable in integer range",
        _ => return ("RuntimeError", None),
    };
    ("RuntimeError", Some(message))
}
