//! Threads in which anything can happen.

use crate::advise::talk::Talk;
use crate::support::*;

pub fn random_talk(random: &mut fastrand::Rng, mut talk: Talk) -> Talk {
    let kinds: [fn(Record) -> Record; 6] = [
        |reply| reply.with("gitBranch", "main"),
        |reply| reply.model("claude-sonnet-4-5").with("gitBranch", "fix"),
        |reply| reply.usage("speed", "fast").usage("input_tokens", 700),
        |reply| reply.usage("server_tool_use.web_search_requests", 2),
        |reply| reply.with("message.stop_reason", Value::Null),
        |reply| reply.model("a-model-without-a-price"),
    ];
    talk.reply(random.i64(10_000..130_000));
    for _ in 0..40 {
        talk.each_reply = kinds[random.usize(..kinds.len())];
        talk.for_an_hour = random.bool();
        match random.u8(..12) {
            0 => talk.compact().reply(random.i64(5000..60_000)),
            1 => talk.reply(-random.i64(1..120)),
            2 | 3 => talk.pause(random.i64(1..900)).prompt("More."),
            4 => talk.hook("UserPromptSubmit", random.usize(50..900)),
            5..8 => talk.call(["Read", "Bash"][random.usize(..2)], random.usize(50..5000)),
            _ => talk.reply(random.i64(0..40_000)),
        };
    }
    talk
}
