//! Values and types as the library sees them. A reference is null or a number: the id of a function, or the index of a
//! JavaScript value that the library keeps.

use rquickjs::{BigInt, Coerced, Ctx, Error, FromJs, IntoJs, Result, Value};
use wasmi::{ExternRef, ExternType, Nullable, RefType, Val, ValType};

use super::store::Store;

const NAMES: [(ValType, &str); 6] = [
    (ValType::I32, "i32"),
    (ValType::I64, "i64"),
    (ValType::F32, "f32"),
    (ValType::F64, "f64"),
    (ValType::FuncRef, "anyfunc"),
    (ValType::ExternRef, "externref"),
];

/// Two lists of names: what can be put in, and what comes out. An immutable global has nothing in the first.
pub type Type = Vec<Vec<&'static str>>;

pub fn parse_type(name: &str) -> Result<ValType> {
    NAMES.iter().find(|(_, known)| *known == name).map(|(ty, _)| *ty).ok_or(Error::Unknown)
}

pub fn element_type(ty: RefType) -> ValType {
    match ty {
        RefType::Func => ValType::FuncRef,
        RefType::Extern => ValType::ExternRef,
    }
}

pub fn describe(ty: &ExternType) -> Type {
    let name = |ty: &ValType| NAMES.iter().find(|(known, _)| known == ty).map_or("v128", |(_, name)| name);
    let names = |types: &[ValType]| types.iter().map(name).collect::<Vec<_>>();
    match ty {
        ExternType::Func(ty) => vec![names(ty.params()), names(ty.results())],
        ExternType::Global(ty) if ty.mutability().is_const() => vec![Vec::new(), names(&[ty.content()])],
        ExternType::Global(ty) => vec![names(&[ty.content()]); 2],
        ExternType::Table(ty) => vec![names(&[element_type(ty.element())]); 2],
        ExternType::Memory(_) => vec![Vec::new(); 2],
    }
}

/// May run JavaScript, to make a number of an object.
pub fn to_wasm<'js>(store: &Store<'js>, value: Value<'js>, ty: ValType) -> Result<Val> {
    let ctx = store.ctx();
    Ok(match ty {
        ValType::I32 => Val::I32(Coerced::<i32>::from_js(ctx, value)?.0),
        ValType::I64 => Val::I64(BigInt::from_js(ctx, value)?.to_i64()?),
        ValType::F32 => (Coerced::<f64>::from_js(ctx, value)?.0 as f32).into(),
        ValType::F64 => Coerced::<f64>::from_js(ctx, value)?.0.into(),
        _ if value.is_null() => Val::default_for_ty(ty),
        ValType::FuncRef => Val::FuncRef(store.find(value.get()?)?.into_func().ok_or(Error::Unknown)?.into()),
        ValType::ExternRef => Val::ExternRef(extern_ref(store, value.get()?).into()),
        ValType::V128 => return Err(Error::Unknown),
    })
}

pub fn to_js<'js>(store: &Store<'js>, value: &Val) -> Result<Value<'js>> {
    let ctx: &Ctx<'js> = store.ctx();
    match value {
        Val::I32(number) => number.into_js(ctx),
        Val::I64(number) => BigInt::from_i64(ctx.clone(), *number).map(BigInt::into_value),
        Val::F32(number) => Ok(float(ctx, number.to_float().into())),
        Val::F64(number) => Ok(float(ctx, number.to_float())),
        Val::FuncRef(Nullable::Val(function)) => store.id_of((*function).into()).into_js(ctx),
        Val::ExternRef(Nullable::Val(reference)) => {
            store.with(|wasm| reference.data(&wasm).downcast_ref::<usize>().copied()).into_js(ctx)
        }
        Val::FuncRef(Nullable::Null) | Val::ExternRef(Nullable::Null) => Ok(Value::new_null(ctx.clone())),
        Val::V128(_) => Err(Error::Unknown),
    }
}

/// QuickJS keeps its tags in the spare bits of a NaN, so only the usual NaN may reach it.
fn float<'js>(ctx: &Ctx<'js>, number: f64) -> Value<'js> {
    Value::new_float(ctx.clone(), if number.is_nan() { f64::NAN } else { number })
}

/// The store cannot free a reference, so there is one for each index, and the library reuses indexes.
fn extern_ref(store: &Store<'_>, index: usize) -> ExternRef {
    store.with(|mut wasm| {
        for next in wasm.data().references.len()..=index {
            let reference = ExternRef::new(&mut wasm, next);
            wasm.data_mut().references.push(reference);
        }
        wasm.data().references[index]
    })
}
