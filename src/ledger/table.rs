//! A table whose rows can show that they are intact.
//!
//! The first column is a checksum of the table's name and the other columns, so a row can be
//! believed wherever it is found. NULL adds nothing to it, so a column added at the end leaves the
//! older rows' checksums true.

use rusqlite::types::ValueRef;

use super::columns::{Columns, placeholders};

pub trait TableRow: Columns {
    const NAME: &'static str;
    /// Whether its first field, `id`, is the primary key.
    const HAS_ID: bool;

    fn sql() -> &'static Sql;

    fn checksum(&self) -> i32 {
        let mut bytes = Vec::with_capacity(320);
        bytes.extend_from_slice(Self::NAME.as_bytes());
        write_values(self, &mut bytes);
        crc32fast::hash(&bytes).cast_signed()
    }

    fn definition() -> String {
        let mut columns = vec!["checksum INT".to_owned()];
        for column in Self::columns() {
            let is_key = Self::HAS_ID && column.name == "id";
            let sql_type = if is_key {
                "INTEGER PRIMARY KEY"
            } else {
                column.sql_type
            };
            columns.push(format!("{} {sql_type}", column.name));
        }
        format!(
            "CREATE TABLE {} ({}) STRICT",
            Self::NAME,
            columns.join(", ")
        )
    }
}

/// The values as bytes that no other values give.
pub fn write_values(columns: &impl Columns, bytes: &mut Vec<u8>) {
    let mut position = 0_u8;
    columns.put(&mut |value| {
        position += 1;
        match value {
            ValueRef::Null | ValueRef::Real(_) => {}
            ValueRef::Integer(number) => {
                bytes.push(position);
                bytes.extend_from_slice(&number.to_le_bytes());
            }
            ValueRef::Text(content) | ValueRef::Blob(content) => {
                bytes.extend([position, u8::from(matches!(value, ValueRef::Text(_)))]);
                bytes.extend_from_slice(&(content.len() as u32).to_le_bytes());
                bytes.extend_from_slice(content);
            }
        }
    });
}

pub struct Sql {
    /// Gives the rowid, the checksum and the columns. Those that an older format lacks at the end are read as NULL.
    pub select: String,
    /// Takes the checksum and the columns.
    pub insert: String,
}

impl Sql {
    pub fn of<T: TableRow>() -> Self {
        let (table, values) = (T::NAME, placeholders(T::columns().len() + 1));
        Self {
            select: format!("SELECT rowid,* FROM {table}"),
            insert: format!("INSERT OR REPLACE INTO {table} VALUES ({values})"),
        }
    }
}

/// Makes a struct of `columns!` the row of a table.
macro_rules! table {
    ($row:ty, $name:literal, has_id: $has_id:literal) => {
        impl $crate::ledger::table::TableRow for $row {
            const NAME: &'static str = $name;
            const HAS_ID: bool = $has_id;

            fn sql() -> &'static $crate::ledger::table::Sql {
                static SQL: once_cell::sync::OnceCell<$crate::ledger::table::Sql> =
                    once_cell::sync::OnceCell::new();
                SQL.get_or_init($crate::ledger::table::Sql::of::<Self>)
            }
        }
    };
}
