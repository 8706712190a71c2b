//! Visits everything inside a value, at any depth, in one pass.

use super::{Json, Parser};

/// One step of the path to a value.
#[derive(Clone, Copy, Debug)]
pub enum PathStep<'a> {
    Key(Json<'a>),
    Index(usize),
}

#[derive(Clone, Copy, Debug)]
pub enum Node<'a> {
    /// An object begins; its fields follow.
    Object,
    String(Json<'a>),
}

impl<'a> Json<'a> {
    /// Calls `visit` with the path of every object and string, in the order they are written.
    pub fn walk(self, mut visit: impl FnMut(&[PathStep<'a>], Node<'a>)) {
        let mut parser = Parser::new(self.0);
        let mut path: Vec<PathStep<'a>> = Vec::new();
        let next_key = |parser: &mut Parser<'a>| PathStep::Key(parser.key().unwrap_or_default().0);
        while let Some(byte) = parser.peek() {
            if !b"{}[],".contains(&byte) {
                match parser.value() {
                    Some(value) if value.is_string() => visit(&path, Node::String(value)),
                    Some(_) => {}
                    None => return,
                }
                continue;
            }
            parser.eat(byte);
            match (byte, path.last_mut()) {
                (b'{', _) => {
                    visit(&path, Node::Object);
                    path.push(next_key(&mut parser));
                }
                (b'[', _) => path.push(PathStep::Index(0)),
                (b',', Some(PathStep::Index(index))) => *index += 1,
                (b',', Some(step)) => *step = next_key(&mut parser),
                _ => drop(path.pop()),
            }
        }
    }

    pub fn each_string(self, mut visit: impl FnMut(Json<'a>)) {
        self.walk(|_, node| {
            if let Node::String(string) = node {
                visit(string);
            }
        });
    }
}
