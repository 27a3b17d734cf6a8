//! Adapting specs that were written for Fission's containers, when their image stands for a built-in WASI environment.

use scission_model::{
    BuildCommand, EnvironmentSpec, FunctionSpec, MAX_WASI_MEMORY_MIB, MIB, PackageSpec, Program, Quantity,
    ResolvedEnvironment, ResourceList, Resources,
};

use super::{Entry, Report, document::Place};

pub(super) fn environment(
    Entry { object, place, .. }: &mut Entry<EnvironmentSpec>,
    has_builtin_builder: bool,
    report: &mut Report,
) {
    let spec = &mut object.spec;
    if let Some(pods) = spec.poolsize.as_mut().filter(|pods| **pods > 1) {
        let message = format_args!(
            "poolsize {pods} is for containers, and is lowered to 1: one worker runs many functions, and more come with load"
        );
        report.warn(place.of("spec.poolsize"), message);
        *pods = 1;
    }
    resources(&mut spec.resources, place, report);
    if let Some(command) =
        spec.builder.as_mut().and_then(|builder| builder.command.as_mut()).filter(|_| has_builtin_builder)
    {
        warn_of_command(command, place.of("spec.builder.command"), report);
        *command = BuildCommand::default();
    }
}

pub(super) fn package(
    Entry { object, place, .. }: &mut Entry<PackageSpec>,
    environment: &ResolvedEnvironment,
    report: &mut Report,
) {
    if environment.builder.as_ref().is_some_and(|builder| matches!(builder.program, Program::Builtin { .. })) {
        warn_of_command(
            &BuildCommand::Line(std::mem::take(&mut object.spec.buildcmd)),
            place.of("spec.buildcmd"),
            report,
        );
    }
}

pub(super) fn function(Entry { object, place, .. }: &mut Entry<FunctionSpec>, report: &mut Report) {
    resources(&mut object.spec.resources, place, report);
    if object.spec.scale().min_pods() > 0 {
        let place = place.of("spec.InvokeStrategy.ExecutionStrategy.MinScale");
        report.warn(
            place,
            "MinScale and MaxScale are for containers, and are ignored: a WASI function starts in milliseconds",
        );
    }
}

fn warn_of_command(command: &BuildCommand, place: String, report: &mut Report) {
    if let Some(warning) = command.shell_warning() {
        report.warn(place, warning);
    }
}

fn resources(resources: &mut Resources, place: &Place, report: &mut Report) {
    if resources.memory_bytes().is_ok_and(|bytes| bytes > Some(MAX_WASI_MEMORY_MIB * MIB)) {
        let message =
            format_args!("this memory limit is lowered to {MAX_WASI_MEMORY_MIB}Mi, the most that WASI can address");
        report.warn(place.of("spec.resources.limits.memory"), message);
        resources.limits.memory = Some(Quantity::mebibytes(MAX_WASI_MEMORY_MIB));
    }
    if resources.limits.cpu.take().is_some() {
        let message =
            "this CPU limit is for each pod, and is lifted, since here all of a function's instances would share it";
        report.warn(place.of("spec.resources.limits.cpu"), message);
    }
    if std::mem::take(&mut resources.requests) != ResourceList::default() {
        report.warn(place.of("spec.resources.requests"), "resource requests are for containers, and are ignored");
    }
}
