//! `xptally forget` while sync is on.

use super::*;

fn in_acme(id: &str) -> Record {
    reply(id, 5).session(id).with("cwd", "/work/acme")
}

const FORGET: [&str; 4] = ["forget", "--project", "/work/acme", "--yes"];

#[test]
fn forget_clears_this_machines_files_and_gets_nothing_back() {
    let (laptop, desktop, cloud) = pair();
    work(&laptop, "s1", 0..2);
    laptop.add("a", &[in_acme("a")]);
    desktop.add("b", &[in_acme("b")]);
    let own_folder = send(&laptop, &cloud.home).parent().unwrap().to_owned();
    desktop.text(&["sync"]);
    let said = laptop.text(&["forget", "--project", "acme", "--yes"]);
    assert_has(
        &said,
        "may still hold it, until you forget it there too: desktop.",
    );
    desktop.add("c", &[in_acme("c")]);
    desktop.text(&["sync"]);
    laptop.text(&["sync"]);
    assert_eq!(laptop.totals(), totals_of_turns(2));
    files_in(&own_folder)
        .iter()
        .for_each(|path| assert_lacks(&unpacked(path), "acme"));
    assert_eq!(desktop.totals()["replies"], 5);
    assert_has(
        &laptop.text(&["forget", "--undo"]),
        "Counted again: 3 replies",
    );
}

#[test]
fn while_the_share_is_away_it_says_so_and_the_next_sync_finishes() {
    let cloud = Sandbox::new();
    let (share, away) = (cloud.path("share"), cloud.path("away"));
    let laptop = machine("laptop", &share);
    work(&laptop, "s1", 0..2);
    laptop.add("a", &[in_acme("a")]);
    laptop.text(&["sync"]);
    fs::rename(&share, &away).unwrap();
    fs::create_dir(&share).unwrap();
    let said = laptop.text(&FORGET);
    assert_has(&said, "It may still be in the shared folder");
    assert_lacks(&said, "It is gone");

    fs::remove_dir_all(&share).unwrap();
    fs::rename(&away, &share).unwrap();
    laptop.text(&["sync"]);
    assert_lacks(&all_text_in(&share), "acme");
    assert_eq!(machine("new", &share).totals(), totals_of_turns(2));
}

#[test]
fn a_copied_home_is_listed_and_does_not_put_it_back_into_this_machines_files() {
    let (laptop, _desktop, cloud) = pair();
    laptop.add("a", &[in_acme("a")]);
    laptop.text(&["sync"]);
    let copy = copy_of(&laptop);
    copy.configure("machine_name = 'copy'");
    copy.text(&["sync"]);
    assert_has(&laptop.text(&FORGET), "there too: copy, desktop.");
    copy.text(&["sync"]);
    laptop.text(&["sync"]);
    assert_lacks(&all_text_in(&subfolder(&laptop, &cloud.home)), "acme");
}

#[test]
fn afterwards_a_retired_machines_files_can_be_deleted() {
    let (laptop, retired, cloud) = pair();
    laptop.add("a", &[in_acme("a")]);
    laptop.text(&["sync"]);
    work(&retired, "s2", 0..5);
    retired.text(&["sync"]);
    assert_has(&laptop.text(&FORGET), "It is gone");
    fs::remove_dir_all(subfolder(&retired, &cloud.home)).unwrap();
    assert_eq!(machine("new", &cloud.home).totals(), totals_of_turns(5));
}

#[test]
fn a_strangers_machine_goes_and_stays_out_until_that_is_undone() {
    let (laptop, stranger, cloud) = pair();
    stranger.add("a", &[in_acme("a")]);
    stranger.text(&["sync"]);
    work(&laptop, "s1", 0..2);
    laptop.text(&["sync"]);
    for (name, said) in [("laptop", "is this machine"), ("desk", "no machine `desk`")] {
        let refused = laptop.run(&["forget", "--machine", name, "--yes"]).exits(2);
        assert_has(&refused.stderr, said);
    }
    let said = laptop.text(&["forget", "--machine", "Desktop", "--yes"]);
    assert_has(&said, "This removes desktop for good: 1 session, 1 reply");

    stranger.add("b", &[in_acme("b")]);
    stranger.text(&["sync"]);
    for said in [said, laptop.text(&["sync"])] {
        assert_has(&said, "A machine that you forgot has files");
        assert_lacks(&said, "No other machine");
    }
    assert_eq!(machines(&laptop).len(), ["sync", "laptop"].len());
    for text in [
        laptop.export(),
        all_text_in(&subfolder(&laptop, &cloud.home)),
    ] {
        assert_lacks(&text, "acme");
        assert_lacks(&text, "desktop");
    }
    run(laptop.command(&["import", "-"]), stranger.export()).exits(0);
    assert_eq!(laptop.totals(), totals_of_turns(2));
    let undone = laptop.text(&["forget", "--undo", "--machine", "desktop"]);
    assert_has(&undone, "Counted again: 2 replies");
}
