//! The flags that offer a function as a tool of MCP, and `scission function tools`.

use std::path::Path;

use anyhow::{Result, ensure};
use clap::Args;
use scission_model::{Function, FunctionSpec, InputSchema, PLATFORM_PORT, ToolSpec, text::truncate, wire::List};
use scission_server::yaml;

use crate::{
    api::Api,
    commands::common::{OrNothing, value_or_nothing},
    output::{self, Format, FormatFlag, Usage},
};

/// How much of a description a table shows without `-o wide`.
const SUMMARY_BYTES: usize = 80;

#[derive(Args, Default)]
#[command(next_help_heading = "MCP tool (each of these turns it on; '' restores a default)")]
pub struct ToolFlags {
    /// Offer the function to MCP clients, which needs --tool-description; --expose-as-mcp=false withdraws it
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    expose_as_mcp: Option<bool>,
    /// What the tool does, for the model that chooses among tools
    #[arg(long, value_name = "TEXT")]
    tool_description: Option<String>,
    /// A JSON Schema of the tool's arguments; - is stdin [default: any object]
    #[arg(long, value_parser = read_schema, value_name = "FILE")]
    tool_input_schema: Option<OrNothing<InputSchema>>,
    /// The tool's name: up to 64 letters, digits, _ and - [default: NAMESPACE-FUNCTION]
    #[arg(long, value_parser = value_or_nothing::<String>, value_name = "NAME")]
    tool_name: Option<OrNothing<String>>,
}

fn read_schema(path: &str) -> Result<OrNothing<InputSchema>, String> {
    if path.is_empty() {
        return Ok(None);
    }
    if path.trim_start().starts_with('{') {
        return Err("this flag takes a file's name; save the schema in a file".into());
    }
    let text = yaml::text_of(Path::new(path)).map_err(|error| format!("cannot read the file: {error}"))?;
    serde_json::from_str(&text).map(Some).map_err(|error| format!("the file must hold one JSON object: {error}"))
}

impl ToolFlags {
    /// Restoring a default does not count, so that it cannot expose a function.
    fn has_settings(&self) -> bool {
        self.tool_description.is_some()
            || matches!(self.tool_input_schema, Some(Some(_)))
            || matches!(self.tool_name, Some(Some(_)))
    }

    pub fn check(&self) -> Result<()> {
        ensure!(
            self.expose_as_mcp != Some(false) || !self.has_settings(),
            Usage("the --tool flags offer the function as a tool; leave out either them or --expose-as-mcp=false")
        );
        Ok(())
    }

    pub fn apply(&self, tool: &mut Option<ToolSpec>) {
        let is_on = self.expose_as_mcp.unwrap_or(tool.is_some() || self.has_settings());
        let earlier = tool.take().unwrap_or_default();
        *tool = is_on.then(|| ToolSpec {
            description: self.tool_description.clone().unwrap_or(earlier.description),
            input_schema: self.tool_input_schema.clone().unwrap_or(earlier.input_schema),
            tool_name: self.tool_name.clone().unwrap_or(earlier.tool_name),
        });
    }
}

#[derive(Args)]
pub struct Tools {
    /// List across all namespaces
    #[arg(long, short = 'A')]
    all_namespaces: bool,
    #[command(flatten)]
    format: FormatFlag,
}

impl Tools {
    pub async fn run(self, api: &Api) -> Result<()> {
        let mut functions = api.list::<FunctionSpec>(self.all_namespaces).await?;
        functions.retain(|function| function.spec.tool.is_some());
        if self.format.print(&List::whole(functions.iter().collect()))? {
            return Ok(());
        }
        let row = |function: &Function| {
            let mut description = function.spec.tool.clone().unwrap_or_default().description;
            if self.format.output != Some(Format::Wide) {
                truncate(&mut description, SUMMARY_BYTES);
            }
            let (namespace, name) = (function.namespace().to_string(), function.name().to_string());
            [namespace, function.tool_name().unwrap_or_default(), name, state(function, &functions), description]
        };
        let headings = ["NAMESPACE", "TOOL", "FUNCTION", "STATE", "DESCRIPTION"].map(String::from);
        let rows = [headings].into_iter().chain(functions.iter().map(row));
        output::table(&rows.map(|row| row[usize::from(!self.all_namespaces)..].to_vec()).collect::<Vec<_>>())?;
        self.say_where(api);
        Ok(())
    }

    fn say_where(&self, api: &Api) {
        let namespace = if self.all_namespaces { "NAMESPACE" } else { &*api.namespace };
        let path = format!("/v2/namespaces/{namespace}/mcp");
        output::note(match api.platform.kubernetes {
            true => format!(
                "MCP endpoint: {path}, on port {PLATFORM_PORT} of the Service scission-controller\n\
                 Get a token with `kubectl create token scission-editor --audience scission -n {namespace}`."
            ),
            false => format!(
                "MCP endpoint: {}{path}\nGet a token with `scission token create --name NAME -n {namespace}`.",
                api.client.base()
            ),
        });
    }
}

fn state(function: &Function, all: &[Function]) -> String {
    let takes_its_name = |other: &&Function| {
        (other.namespace(), other.tool_name()) == (function.namespace(), function.tool_name())
            && other.status.serving.is_some()
            && other.tool_rank() < function.tool_rank()
    };
    match all.iter().find(takes_its_name) {
        Some(holder) => format!("NameTaken (by {})", holder.name()),
        None => output::state(&function.status.readiness, &function.metadata),
    }
}
