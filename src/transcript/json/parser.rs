//! The JSON grammar, without recursion. `None` always means "not valid JSON".

use super::Json;
use super::string::Stops;

pub struct Parser<'a> {
    bytes: &'a [u8],
    at: usize,
    strings: Stops,
}

impl<'a> Parser<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self {
            bytes,
            at: 0,
            strings: Stops::NONE,
        }
    }

    /// The bytes consumed so far.
    pub fn consumed(&self) -> Json<'a> {
        Json(&self.bytes[..self.at])
    }

    /// The next byte that is not white space.
    #[inline(always)]
    pub fn peek(&mut self) -> Option<u8> {
        match *self.bytes.get(self.at)? {
            byte @ b'!'.. => Some(byte),
            _ => self.skip_space(),
        }
    }

    /// This is cold because the client writes no white space.
    #[cold]
    fn skip_space(&mut self) -> Option<u8> {
        while let b' ' | b'\t' | b'\r' | b'\n' = self.bytes.get(self.at)? {
            self.at += 1;
        }
        Some(self.bytes[self.at])
    }

    #[inline(always)]
    pub fn eat(&mut self, byte: u8) -> bool {
        if self.bytes.get(self.at) != Some(&byte) && self.peek() != Some(byte) {
            return false;
        }
        self.at += 1;
        true
    }

    #[inline]
    fn expect(&mut self, byte: u8) -> Option<()> {
        if self.eat(byte) { Some(()) } else { None }
    }

    /// Consumes an object. `each` gets every key and must consume its value.
    #[inline]
    pub fn object(&mut self, mut each: impl FnMut(&[u8], &mut Self) -> Option<()>) -> Option<()> {
        self.expect(b'{')?;
        if self.eat(b'}') {
            return Some(());
        }
        loop {
            match self.key()? {
                (key, false) => each(&key.0[1..key.0.len() - 1], self)?,
                (key, true) => each(&key.bytes()?, self)?,
            }
            if !self.eat(b',') {
                return self.expect(b'}');
            }
        }
    }

    /// Consumes any value. If it is an object, gives the named fields; of a repeated key the last
    /// counts, as in the client's own parser.
    #[inline]
    pub fn fields<const N: usize>(&mut self, names: [&str; N]) -> Option<[Json<'a>; N]> {
        let mut found = [Json::default(); N];
        if self.peek()? != b'{' {
            return self.value().map(|_| found);
        }
        self.object(|key, parser| {
            let value = parser.value()?;
            if let Some(index) = names.iter().position(|name| name.as_bytes() == key) {
                found[index] = value;
            }
            Some(())
        })?;
        Some(found)
    }

    /// Like `fields`, and gives the whole value too.
    #[inline]
    pub fn value_and_fields<const N: usize>(
        &mut self,
        names: [&str; N],
    ) -> Option<(Json<'a>, [Json<'a>; N])> {
        self.peek()?;
        let start = self.at;
        let fields = self.fields(names)?;
        Some((Json(&self.bytes[start..self.at]), fields))
    }

    /// Consumes any value. If it is an array, `each` must consume its items one by one.
    #[inline]
    pub fn items(&mut self, mut each: impl FnMut(&mut Self) -> Option<()>) -> Option<Json<'a>> {
        if self.peek()? != b'[' {
            return self.value();
        }
        let start = self.at;
        self.at += 1;
        if !self.eat(b']') {
            each(self)?;
            while self.eat(b',') {
                each(self)?;
            }
            self.expect(b']')?;
        }
        Some(Json(&self.bytes[start..self.at]))
    }

    /// Consumes any value.
    #[inline(always)]
    pub fn value(&mut self) -> Option<Json<'a>> {
        let first = self.peek()?;
        let start = self.at;
        match first {
            b'"' => self.string()?,
            b'{' | b'[' => self.container()?,
            _ => self.literal(first)?,
        }
        Some(Json(&self.bytes[start..self.at]))
    }

    /// Consumes `"key":`, and tells whether the key may hold an escape.
    #[inline(always)]
    pub(super) fn key(&mut self) -> Option<(Json<'a>, bool)> {
        if self.peek()? != b'"' {
            return None;
        }
        let start = self.at;
        let (end, escaped) = self.strings.end(self.bytes, start + 1)?;
        self.at = end;
        self.eat(b':')
            .then_some((Json(&self.bytes[start..end]), escaped))
    }

    #[inline(never)]
    fn container(&mut self) -> Option<()> {
        let mut open = Nesting::default();
        loop {
            match self.peek()? {
                bracket @ (b'{' | b'[') => {
                    self.at += 1;
                    let is_object = bracket == b'{';
                    if !self.eat(closing(is_object)) {
                        open.push(is_object);
                        if is_object {
                            self.key()?;
                        }
                        continue;
                    }
                }
                b'"' => self.string()?,
                first => self.literal(first)?,
            }
            loop {
                let Some(is_object) = open.innermost() else {
                    return Some(());
                };
                if self.eat(b',') {
                    if is_object {
                        self.key()?;
                    }
                    break;
                }
                self.expect(closing(is_object))?;
                open.pop();
            }
        }
    }

    #[inline(always)]
    fn string(&mut self) -> Option<()> {
        self.strings
            .end(self.bytes, self.at + 1)
            .map(|(end, _)| self.at = end)
    }

    #[inline(never)]
    fn literal(&mut self, first: u8) -> Option<()> {
        match first {
            b't' => self.word(b"true"),
            b'f' => self.word(b"false"),
            b'n' => self.word(b"null"),
            _ => self.number(),
        }
    }

    #[inline]
    fn word(&mut self, word: &[u8]) -> Option<()> {
        self.bytes[self.at..]
            .starts_with(word)
            .then(|| self.at += word.len())
    }

    fn number(&mut self) -> Option<()> {
        self.word(b"-");
        self.word(b"0").or_else(|| self.digits())?;
        if matches!(self.bytes.get(self.at), Some(b',' | b'}')) {
            return Some(());
        }
        if self.word(b".").is_some() {
            self.digits()?;
        }
        if self.word(b"e").or_else(|| self.word(b"E")).is_some() {
            self.word(b"+").or_else(|| self.word(b"-"));
            self.digits()?;
        }
        Some(())
    }

    fn digits(&mut self) -> Option<()> {
        let count = self.bytes[self.at..]
            .iter()
            .take_while(|byte| byte.is_ascii_digit())
            .count();
        self.at += count;
        if count > 0 { Some(()) } else { None }
    }
}

fn closing(is_object: bool) -> u8 {
    if is_object { b'}' } else { b']' }
}

/// One bit for each open container, set for an object. Only depths over 64 allocate.
#[derive(Default)]
struct Nesting {
    depth: usize,
    inner: u64,
    outer: Vec<u64>,
}

impl Nesting {
    fn push(&mut self, is_object: bool) {
        if self.depth > 0 && self.depth.is_multiple_of(64) {
            self.outer.push(self.inner);
        }
        self.inner = self.inner << 1 | u64::from(is_object);
        self.depth += 1;
    }

    fn pop(&mut self) {
        self.depth -= 1;
        self.inner = if self.depth.is_multiple_of(64) {
            self.outer.pop().unwrap_or(0)
        } else {
            self.inner >> 1
        };
    }

    fn innermost(&self) -> Option<bool> {
        (self.depth > 0).then_some(self.inner & 1 == 1)
    }
}
