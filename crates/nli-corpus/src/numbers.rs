//! A sheet of numbers, as a table to join.

use std::collections::HashMap;

use indexmap::IndexSet;
use nli_core::{Error, Place, Result, Table};
use serde_json::Value;

use crate::columns::{Columns, Role, bare, shorten};
use crate::reader::tidy;
use crate::sheet::{Cell, SheetRow};

/// Whether a column describes a row, and would give the label away if it were a feature.
fn describes(name: &str, columns: &Columns) -> bool {
    ["gold", "fold"].contains(&&*bare(name))
        || [Role::Label, Role::Author, Role::Id].iter().any(|&role| columns.may_hold(role, name))
}

pub(crate) fn table(sheet: &[SheetRow], columns: &Columns, file: &Place) -> Result<Table> {
    let rows = sheet.iter().map(|row| flatten(row, columns)).collect::<Result<Vec<_>>>()?;
    let cells = rows.iter().flat_map(|(_, cells)| cells);
    let numeric = cells.filter(|(_, value)| looks_like_a_number(value));
    let names: IndexSet<&str> = numeric.map(|(name, _)| name.as_str()).collect();
    if names.is_empty() {
        return Err(Error::input(file.clone(), "no column holds numbers; give ids and numbers"));
    }

    let mut table = Table::new(names.iter().copied());
    for (SheetRow { place, .. }, (id, cells)) in sheet.iter().zip(&rows) {
        let fault = |problem: String| Error::input(place.clone(), problem);
        let by_name: HashMap<&str, &str> = cells.iter().map(|(k, v)| (&**k, &**v)).collect();
        if by_name.len() < cells.len() {
            return Err(fault("two columns have one name; rename one".into()));
        }
        let number = |name: &&str| {
            let value = by_name.get(name).unwrap_or(&"");
            value.parse().map_err(|_| {
                let value = shorten(value);
                fault(format!("{name:?} is {value:?}; write a plain number such as 1234.5"))
            })
        };
        let values = names.iter().map(number).collect::<Result<_>>()?;
        table.insert(id, values).map_err(|error| fault(error.to_string()))?;
    }
    Ok(table)
}

/// Also as a spreadsheet shows one. Such a column is then refused, and not passed over as text.
fn looks_like_a_number(value: &str) -> bool {
    let plain = value
        .replace('−', "-")
        .replace(|c: char| c.is_whitespace() || ",.'’%$€£()".contains(c), "");
    plain.parse::<f32>().is_ok()
}

/// A row's id, and its other cells with each item of an array or object as a cell.
fn flatten(row: &SheetRow, columns: &Columns) -> Result<(String, Vec<(String, String)>)> {
    let id_column =
        columns.find(Role::Id, &row.header)?.or(Columns::default().find(Role::Id, &row.header)?);
    let Some(Cell::Plain(id)) = id_column.map(|column| &row.cells[column]) else {
        return Err(Error::input(row.place.clone(), "there is no id; add a column named id"));
    };
    let mut cells = Vec::new();
    for (column, (name, cell)) in row.header.names.iter().zip(&row.cells).enumerate() {
        if Some(column) == id_column || name.is_empty() || describes(name, columns) {
            continue;
        }
        match cell {
            Cell::Plain(value) => cells.push((tidy(name), tidy(value))),
            Cell::Nested(json) => match serde_json::from_str(json) {
                Ok(Value::Array(items)) => cells.extend(
                    items
                        .iter()
                        .enumerate()
                        .map(|(at, v)| (format!("{name}[{at}]"), v.to_string())),
                ),
                Ok(Value::Object(items)) => {
                    cells.extend(items.iter().map(|(key, value)| (tidy(key), value.to_string())));
                }
                _ => {
                    let problem = format!("{name:?} holds a number that is too large; rescale it");
                    return Err(Error::input(row.place.clone(), problem));
                }
            },
            Cell::Null => {}
        }
    }
    Ok((tidy(id), cells))
}
