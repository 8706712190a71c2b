//! How Rust values lie in columns. A struct made by `columns!` is the one list of its columns: it
//! drives the schema, the insert, the select and the checksum.

use rusqlite::types::ValueRef;

use crate::model::totals::{Name, Tokens};

pub struct ColumnDefinition {
    pub name: &'static str,
    pub sql_type: &'static str,
}

/// One column, or several in a fixed order.
pub trait Columns: Sized {
    /// `name` is the field that holds this value. A struct's columns have names of their own.
    fn declare(name: &'static str, columns: &mut Vec<ColumnDefinition>);
    fn put<'a>(&'a self, sink: &mut impl FnMut(ValueRef<'a>));
    /// None if a value has the wrong type or range.
    fn take<'a>(source: &mut impl FnMut() -> ValueRef<'a>) -> Option<Self>;

    fn columns() -> Vec<ColumnDefinition> {
        let mut columns = Vec::new();
        Self::declare("", &mut columns);
        columns
    }

    /// The names, with commas between them.
    fn names() -> String {
        let names: Vec<&str> = Self::columns().iter().map(|column| column.name).collect();
        names.join(",")
    }

    /// Columns past the last value are NULL, as in a row that is older than they are.
    fn from_values(values: &[ValueRef]) -> Option<Self> {
        let mut values = values.iter().copied();
        let row = Self::take(&mut || values.next().unwrap_or(ValueRef::Null))?;
        values.next().is_none().then_some(row)
    }
}

/// A value that takes one column.
pub trait Cell: Sized {
    const SQL_TYPE: &'static str;

    fn to_value(&self) -> ValueRef<'_>;
    fn from_value(value: ValueRef) -> Option<Self>;
}

impl<T: Cell> Columns for T {
    fn declare(name: &'static str, columns: &mut Vec<ColumnDefinition>) {
        columns.push(ColumnDefinition {
            name,
            sql_type: T::SQL_TYPE,
        });
    }

    fn put<'a>(&'a self, sink: &mut impl FnMut(ValueRef<'a>)) {
        sink(self.to_value());
    }

    fn take<'a>(source: &mut impl FnMut() -> ValueRef<'a>) -> Option<Self> {
        T::from_value(source())
    }
}

/// NULL is unknown.
impl<T: Cell> Cell for Option<T> {
    const SQL_TYPE: &'static str = T::SQL_TYPE;

    fn to_value(&self) -> ValueRef<'_> {
        self.as_ref().map_or(ValueRef::Null, T::to_value)
    }

    fn from_value(value: ValueRef) -> Option<Self> {
        match value {
            ValueRef::Null => Some(None),
            value => T::from_value(value).map(Some),
        }
    }
}

/// Stores a type as a whole number, given the way there and the way back.
macro_rules! number_cell {
    ($type:ty, $to_number:expr, $from_number:expr) => {
        impl $crate::ledger::columns::Cell for $type {
            const SQL_TYPE: &'static str = "INT";

            fn to_value(&self) -> rusqlite::types::ValueRef<'_> {
                let to_number: fn($type) -> i64 = $to_number;
                rusqlite::types::ValueRef::Integer(to_number(*self))
            }

            fn from_value(value: rusqlite::types::ValueRef) -> Option<Self> {
                let from_number: fn(i64) -> Option<$type> = $from_number;
                from_number(value.as_i64().ok()?)
            }
        }
    };
}

/// Stores an enum that derives `FromRepr` as the number of its variant.
macro_rules! enum_cell {
    ($type:ty) => {
        number_cell!(
            $type,
            |variant| variant as i64,
            |number| <$type>::from_repr(number.try_into().ok()?)
        );
    };
}

number_cell!(i64, |number| number, Some);
number_cell!(u64, u64::cast_signed, |number| number.try_into().ok());
number_cell!(i32, i64::from, |number| number.try_into().ok());
number_cell!(u32, i64::from, |number| number.try_into().ok());
number_cell!(bool, i64::from, |number| match number {
    0 => Some(false),
    1 => Some(true),
    _ => None,
});

macro_rules! text_cell {
    ($($type:ty),*) => {$(
        impl Cell for $type {
            const SQL_TYPE: &'static str = "TEXT";

            fn to_value(&self) -> ValueRef<'_> {
                ValueRef::Text(self.as_bytes())
            }

            fn from_value(value: ValueRef) -> Option<Self> {
                value.as_str().ok().map(Self::from)
            }
        }
    )*};
}

text_cell!(Name, Box<str>, String);

impl Cell for Vec<u8> {
    const SQL_TYPE: &'static str = "BLOB";

    fn to_value(&self) -> ValueRef<'_> {
        ValueRef::Blob(self)
    }

    fn from_value(value: ValueRef) -> Option<Self> {
        value.as_blob().ok().map(Self::from)
    }
}

/// Declares a struct whose fields are columns of the same names, or structs of columns. With `impl` in place of `struct`,
/// it gives the fields of a struct of the model their order as columns.
macro_rules! columns {
    ($(#[$meta:meta])* $vis:vis struct $name:ident {
        $($(#[$field_meta:meta])* $field:ident: $type:ty),* $(,)?
    }) => {
        $(#[$meta])*
        $vis struct $name {
            $($(#[$field_meta])* pub $field: $type),*
        }

        columns!(impl $name { $($field: $type),* });
    };
    (impl $name:ident { $($field:ident: $type:ty),* $(,)? }) => {
        impl $crate::ledger::columns::Columns for $name {
            fn declare(_: &'static str, columns: &mut Vec<$crate::ledger::columns::ColumnDefinition>) {
                $(<$type as $crate::ledger::columns::Columns>::declare(stringify!($field), columns);)*
            }

            #[inline]
            fn put<'a>(&'a self, sink: &mut impl FnMut(rusqlite::types::ValueRef<'a>)) {
                $($crate::ledger::columns::Columns::put(&self.$field, sink);)*
            }

            #[inline]
            fn take<'a>(source: &mut impl FnMut() -> rusqlite::types::ValueRef<'a>) -> Option<Self> {
                Some(Self { $($field: $crate::ledger::columns::Columns::take(source)?),* })
            }
        }
    };
}

impl Columns for Tokens {
    fn declare(_: &'static str, columns: &mut Vec<ColumnDefinition>) {
        for name in ["input", "output", "write", "read"] {
            i64::declare(name, columns);
        }
    }

    fn put<'a>(&'a self, sink: &mut impl FnMut(ValueRef<'a>)) {
        self.counters()
            .into_iter()
            .for_each(|count| sink(ValueRef::Integer(count)));
    }

    fn take<'a>(source: &mut impl FnMut() -> ValueRef<'a>) -> Option<Self> {
        Some(Self {
            input: i64::take(source)?,
            output: i64::take(source)?,
            cache_write: i64::take(source)?,
            cache_read: i64::take(source)?,
        })
    }
}

/// Reads a selected row's columns, from the one numbered `first`.
pub fn decode<T: Columns>(row: &rusqlite::Row, first: usize) -> Option<T> {
    let mut index = first;
    T::take(&mut || {
        index += 1;
        row.get_ref(index - 1).unwrap_or(ValueRef::Null)
    })
}

/// Binds the columns to the parameters from the one numbered `first`, and returns the next number.
pub fn bind(
    statement: &mut rusqlite::Statement,
    first: usize,
    columns: &impl Columns,
) -> rusqlite::Result<usize> {
    let (mut index, mut outcome) = (first, Ok(()));
    columns.put(&mut |value| {
        if let Err(error) = statement.raw_bind_parameter(index, value) {
            outcome = Err(error);
        }
        index += 1;
    });
    outcome.map(|()| index)
}

pub fn placeholders(count: usize) -> String {
    vec!["?"; count].join(",")
}
