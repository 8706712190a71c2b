fn main() -> std::process::ExitCode {
    xptally::run()
}
