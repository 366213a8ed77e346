use alcove_api::Cadence;
use alcove_conversation::next_run;
use jiff::{Timestamp, civil::DateTime, tz::TimeZone};

fn local(time: &str) -> u64 {
    let time = time.parse::<DateTime>().unwrap().to_zoned_datetime(TimeZone::system()).unwrap();
    Timestamp::as_millisecond(time.timestamp()) as u64
}

#[test]
fn the_next_run_follows_the_cadence() {
    let at_nine = |weekdays_only| Cadence::Daily { hour: 9, minute: 0, weekdays_only };
    // The 8th is a Friday.
    for (cadence, after, expected) in [
        (Cadence::Every { minutes: 90 }, "2027-01-08T09:00", Some("2027-01-08T10:30")),
        (at_nine(false), "2027-01-08T08:59:59.5", Some("2027-01-08T09:00")),
        (at_nine(false), "2027-01-08T09:00:00.2", Some("2027-01-09T09:00")),
        (at_nine(true), "2027-01-08T09:00", Some("2027-01-11T09:00")),
        (Cadence::Every { minutes: 0 }, "2027-01-08T09:00", None),
        (Cadence::Daily { hour: 24, minute: 0, weekdays_only: false }, "2027-01-08T09:00", None),
    ] {
        assert_eq!(next_run(cadence, local(after)), expected.map(local), "{cadence:?} after {after}");
    }
}
