//! Speeds up a module that Go has made, by turning its forward jumps into plain branches.
//!
//! Go lays a function out as numbered segments, so that a goroutine can resume in any of them:
//!
//! ```text
//! loop  block … block  local.get PC  br_table  end  SEGMENT 0  end  SEGMENT 1  …  end
//! ```
//!
//! Every jump sets `PC` and restarts the loop. That costs an indirect branch and a check of the host's clock, and keeps
//! all variables alive throughout the function. But a later segment is simply the end of an enclosing block.

use std::ops::Range;

use anyhow::{Result, bail};
use wasm_encoder::{BlockType, CodeSection, InstructionSink, Module, RawSection};
use wasmparser::{BinaryReader, CodeSectionReader, FunctionBody, Operator, Parser, Payload};

/// The local that says where in the function to continue.
const PC: u32 = 0;

pub fn make_direct(module: &[u8]) -> Result<Vec<u8>> {
    let mut rewritten = Module::new();
    for payload in Parser::new(0).parse_all(module) {
        let payload = payload?;
        let Some((id, range)) = payload.as_section() else { continue };
        let data = &module[range];
        if let Payload::CodeSectionStart { .. } = payload {
            let mut code = CodeSection::new();
            for body in CodeSectionReader::new(BinaryReader::new(data, 0))? {
                code.raw(&rewrite(body?.as_bytes())?);
            }
            rewritten.section(&code);
        } else {
            rewritten.section(&RawSection { id, data });
        }
    }
    Ok(rewritten.finish())
}

/// The start of a function, up to and including its `br_table`. Positions count instructions.
struct Dispatch {
    loop_position: Option<usize>,
    table_position: usize,
    /// The segment for each value of `PC`.
    targets: Vec<u32>,
    last_segment: u32,
}

impl Dispatch {
    /// Returns `None` for a function of only one segment.
    fn of(code: &[Operator]) -> Option<Self> {
        let first =
            code.iter().position(|operator| matches!(operator, Operator::Block { .. } | Operator::Loop { .. }))?;
        let opened = code[first..]
            .iter()
            .take_while(|operator| matches!(operator, Operator::Block { .. } | Operator::Loop { .. }));
        let read = first + opened.count();
        let [Operator::LocalGet { local_index: PC }, Operator::BrTable { targets }, Operator::End, ..] = &code[read..]
        else {
            return None;
        };
        Some(Self {
            loop_position: code[..read].iter().position(|operator| matches!(operator, Operator::Loop { .. })),
            table_position: read + 1,
            targets: targets.targets().chain([Ok(targets.default())]).collect::<Result<_, _>>().ok()?,
            last_segment: targets.default(),
        })
    }

    /// Tries the first segment before the table. An entry that nothing should use any more traps.
    fn encode(&self, is_entered: &[bool]) -> Vec<u8> {
        let depth = |&segment: &u32| if is_entered[segment as usize] { segment + 1 } else { 0 };
        let (mut bytes, listed) = (Vec::new(), &self.targets[..self.targets.len() - 1]);
        let mut sink = InstructionSink::new(&mut bytes);
        sink.i32_eqz().br_if(0).block(BlockType::Empty).local_get(PC);
        sink.br_table(listed.iter().map(depth), depth(&self.last_segment)).end().unreachable();
        bytes
    }
}

/// Whether a goroutine may resume between these instructions. It does so after a call, which ends with the branch that
/// unwinds the stack. After a `recover`, it does so at the call of `deferreturn`, which has no arguments.
fn may_resume(before: &[Operator], after: &[Operator]) -> bool {
    let starts_call =
        matches!(after, [Operator::LocalGet { .. }, Operator::I32Const { value: 8 }, Operator::I32Sub, ..]);
    starts_call || matches!(before, [.., Operator::BrIf { .. }])
}

fn rewrite(body: &[u8]) -> Result<Vec<u8>> {
    let (mut code, mut places) = (Vec::new(), Vec::<Range<usize>>::new());
    let mut reader = FunctionBody::new(BinaryReader::new(body, 0)).get_operators_reader()?;
    while !reader.eof() {
        let (operator, start) = reader.read_with_offset()?;
        if operator != Operator::Nop {
            code.push(operator);
            places.push(start..reader.original_position());
        }
    }
    let Some(dispatch) = Dispatch::of(&code) else { return Ok(body.into()) };

    let mut edits = Vec::new();
    let mut is_entered = vec![false; dispatch.last_segment as usize + 1];
    is_entered[0] = true;
    let (mut segment, mut nesting, mut jumps_back) = (0, 0, false);
    for position in dispatch.table_position + 2..code.len() {
        match code[position] {
            Operator::Block { .. } | Operator::Loop { .. } | Operator::If { .. } => nesting += 1,
            Operator::End if nesting > 0 => nesting -= 1,
            Operator::End if segment == dispatch.last_segment => break,
            Operator::End => {
                segment += 1;
                is_entered[segment as usize] = may_resume(&code[..position], &code[position + 1..]);
            }
            Operator::Br { relative_depth }
                if dispatch.loop_position.is_some() && relative_depth == nesting + dispatch.last_segment - segment =>
            {
                let [.., Operator::I32Const { value }, Operator::LocalSet { local_index: PC }] = code[..position]
                else {
                    bail!("this version of Go has a new kind of jump");
                };
                let target = *dispatch.targets.get(value as usize).unwrap_or(&dispatch.last_segment);
                if target > segment {
                    let mut branch = Vec::new();
                    InstructionSink::new(&mut branch).br(nesting + target - segment - 1);
                    edits.push((places[position - 2].start..places[position].end, branch));
                } else {
                    (is_entered[target as usize], jumps_back) = (true, true);
                }
            }
            _ => {}
        }
    }
    edits.push((places[dispatch.table_position].clone(), dispatch.encode(&is_entered)));
    if let Some(position) = dispatch.loop_position.filter(|_| !jumps_back) {
        let mut block = Vec::new();
        InstructionSink::new(&mut block).block(BlockType::Empty);
        edits.push((places[position].clone(), block));
    }
    Ok(apply(body, edits))
}

fn apply(body: &[u8], mut edits: Vec<(Range<usize>, Vec<u8>)>) -> Vec<u8> {
    edits.sort_by_key(|(place, _)| place.start);
    let (mut edited, mut copied) = (Vec::new(), 0);
    for (place, replacement) in edits {
        edited.extend(&body[copied..place.start]);
        edited.extend(replacement);
        copied = place.end;
    }
    edited.extend(&body[copied..]);
    edited
}
