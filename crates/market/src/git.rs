//! Checkouts made by the system's `git`, with the user's credentials and none of the repository's own say.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use alcove_contract::text;
use alcove_store::Sha256;
use tokio::{
    io::{AsyncRead, AsyncReadExt},
    process::Command,
    time::{sleep, timeout},
};

use crate::{Error, blocking, index::INDEXES, source::keep};

const TIME_LIMIT: Duration = Duration::from_secs(5 * 60);
/// For the first question, so that a remote that is down is soon known to be.
const ANSWER_LIMIT: Duration = Duration::from_secs(30);
const OUTPUT_BYTES: u64 = 256 << 10;
/// For a checkout and its history together.
pub(crate) const CHECKOUT_BYTES: u64 = 512 << 20;
/// The least that a file or folder counts as, which bounds their number too.
const BLOCK_BYTES: u64 = 4096;
const MEASURING_GAP: Duration = Duration::from_millis(250);
const CURRENT: &str = "current";
const VERSIONS: &str = "versions";

const SETTINGS: [&str; 8] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "submodule.recurse=false",
    "gc.auto=0",
    "maintenance.auto=false",
    // The user chose this address, and no other.
    "http.followRedirects=false",
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=60",
];
const ENVIRONMENT: [(&str, &str); 7] = [
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_ASKPASS", ""),
    ("GCM_INTERACTIVE", "never"),
    // Every question of ssh's gets no answer, and the user's own ssh command still applies.
    ("SSH_ASKPASS", "false"),
    ("SSH_ASKPASS_REQUIRE", "force"),
    // `file` can only come from the user's own `url.insteadOf`.
    ("GIT_ALLOW_PROTOCOL", "https:ssh:file"),
    ("LC_ALL", "C"),
];
/// A host that was started from one of Git's hooks has these.
const INHERITED: [&str; 4] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY"];
/// Overrides the repository's attributes, so that no filter runs and the files are the committed bytes.
const ATTRIBUTES: &str = "* -filter -text -ident -working-tree-encoding\n";

pub(crate) struct Repository<'a> {
    pub url: &'a str,
    pub reference: Option<&'a str>,
    pub sparse_paths: &'a [String],
    pub cache: &'a Path,
}

impl Repository<'_> {
    /// The checkout in use, and the file that says so.
    pub fn current(cache: &Path) -> Option<(PathBuf, PathBuf)> {
        let name: Sha256 = fs::read_to_string(cache.join(CURRENT)).ok()?.parse().ok()?;
        Some((cache.join(VERSIONS).join(name.to_string()), cache.join(CURRENT)))
    }

    /// A checkout of the remote as it is now, named after what the remote said of the ref.
    pub async fn fetch(&self) -> Result<PathBuf, Error> {
        let versions = self.cache.join(VERSIONS);
        alcove_store::ensure_folder(&versions).map_err(Error::cache)?;
        let wanted = self.reference.unwrap_or("HEAD");
        let named = timeout(ANSWER_LIMIT, run(&versions, &["ls-remote", "--", self.url, wanted])).await;
        let named = named.map_err(|_| Error::Git("it did not answer within 30 s.".into()))??;
        let is_commit = named.is_empty();
        if is_commit && !wanted.chars().all(|c| c.is_ascii_hexdigit()) {
            return Err(self.reference.map_or(Error::NoPlugins, |name| Error::NoRef(name.into())));
        }
        let checkout = versions.join(Sha256::of(&named).to_string());
        if !checkout.is_dir() {
            let staging = tempfile::tempdir_in(&versions).map_err(Error::cache)?;
            let cloned = within_size(staging.path(), self.clone_into(staging.path(), is_commit)).await;
            let target = checkout.clone();
            blocking(move || {
                cloned?;
                fs::remove_dir_all(staging.path().join(".git")).map_err(Error::cache)?;
                fs::rename(staging.path(), target).map_err(Error::cache)
            })
            .await?;
        }
        Ok(checkout)
    }

    async fn clone_into(&self, folder: &Path, is_commit: bool) -> Result<(), Error> {
        let mut clone = vec!["clone", "--quiet", "--no-checkout", "--template=", "--no-recurse-submodules"];
        // A commit may be anywhere in the history.
        if !is_commit {
            clone.push("--depth=1");
            clone.extend(self.reference.into_iter().flat_map(|name| ["--branch", name]));
        }
        clone.extend((!self.sparse_paths.is_empty()).then_some("--filter=blob:none"));
        clone.extend(["--", self.url, "."]);
        let explain = |error| match (error, self.reference) {
            (Error::Git(said), Some(name))
                if said.contains("not found in") || said.contains("invalid reference") =>
            {
                Error::NoRef(name.into())
            }
            (error, _) => error,
        };
        run(folder, &clone).await.map_err(explain)?;
        keep(&folder.join(".git/info/attributes"), ATTRIBUTES.as_bytes())?;
        if !self.sparse_paths.is_empty() {
            let indexes = INDEXES.iter().filter_map(|index| Some(index.rsplit_once('/')?.0));
            let folders = self.sparse_paths.iter().map(String::as_str).chain(indexes);
            run(folder, &["sparse-checkout", "init", "--cone"]).await?;
            run(folder, &["sparse-checkout", "set"].into_iter().chain(folders).collect::<Vec<_>>()).await?;
        }
        let commit = self.reference.filter(|_| is_commit).unwrap_or("HEAD");
        run(folder, &["checkout", "--quiet", "--force", "--detach", commit, "--"])
            .await
            .map(drop)
            .map_err(explain)
    }

    /// Makes a checkout the one in use if it `is_usable`, and deletes the rest. The one before stays, since a
    /// package may be being made from it.
    pub fn settle(cache: &Path, checkout: &Path, is_usable: bool) -> Result<(), Error> {
        let before = Self::current(cache).map(|(folder, _)| folder);
        if is_usable {
            keep(&cache.join(CURRENT), checkout.file_name().unwrap_or_default().as_encoded_bytes())?;
        }
        for other in fs::read_dir(cache.join(VERSIONS)).map_err(Error::cache)?.flatten().map(|it| it.path()) {
            if other != checkout && Some(&other) != before.as_ref() {
                // Whatever stays is tried again at the next refresh.
                let _ = fs::remove_dir_all(other);
            }
        }
        Ok(())
    }
}

/// Git has no such limit of its own, so the folder is measured while `fill` runs, and once more at the end.
async fn within_size(folder: &Path, fill: impl Future<Output = Result<(), Error>>) -> Result<(), Error> {
    let check = || {
        let folder = folder.to_owned();
        blocking(move || if is_too_large(folder) { Err(Error::CheckoutTooLarge) } else { Ok(()) })
    };
    let outgrown = async {
        while check().await.is_ok() {
            sleep(MEASURING_GAP).await;
        }
    };
    tokio::select! {
        filled = fill => filled?,
        () = outgrown => return Err(Error::CheckoutTooLarge),
    }
    check().await
}

/// Follows no link, and passes over what Git has just moved.
fn is_too_large(folder: PathBuf) -> bool {
    let (mut folders, mut bytes) = (vec![folder], 0);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let Ok(found) = entry.metadata() else { continue };
            bytes += found.len().max(BLOCK_BYTES);
            if bytes > CHECKOUT_BYTES {
                return true;
            }
            folders.extend(found.is_dir().then(|| entry.path()));
        }
    }
    false
}

/// Ends git's helpers too, when the wait for it is given up.
struct Group(Option<u32>);

impl Drop for Group {
    fn drop(&mut self) {
        #[cfg(unix)]
        if let Some(leader) = self.0.and_then(|id| rustix::process::Pid::from_raw(id.try_into().ok()?)) {
            let _ = rustix::process::kill_process_group(leader, rustix::process::Signal::KILL);
        }
    }
}

async fn run(folder: &Path, arguments: &[&str]) -> Result<Vec<u8>, Error> {
    let mut git = Command::new("git");
    git.args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).args(arguments).current_dir(folder);
    git.envs(ENVIRONMENT)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true);
    // The state root may lie inside a repository, whose settings must not apply.
    git.env("GIT_CEILING_DIRECTORIES", folder.parent().unwrap_or(folder));
    INHERITED.iter().for_each(|name| _ = git.env_remove(name));
    if let (Some(file), None) = (env::var_os("SSL_CERT_FILE"), env::var_os("GIT_SSL_CAINFO")) {
        git.env("GIT_SSL_CAINFO", file);
    }
    #[cfg(unix)]
    git.process_group(0);
    let mut git = git.spawn().map_err(Error::NoGit)?;
    let mut group = Group(git.id());
    let finish = async {
        let (output, said) = tokio::join!(start_of(git.stdout.take()), start_of(git.stderr.take()));
        (git.wait().await, output, said)
    };
    let (status, output, said) = timeout(TIME_LIMIT, finish)
        .await
        .map_err(|_| Error::Git("it did not finish within 5 minutes.".into()))?;
    group.0 = None;
    match status.map_err(Error::NoGit)?.success() {
        true => Ok(output),
        false => Err(failure(&String::from_utf8_lossy(&said))),
    }
}

async fn start_of(pipe: Option<impl AsyncRead + Unpin>) -> Vec<u8> {
    let mut bytes = Vec::new();
    // A failed read shows in git's status.
    let _ = pipe.expect("it was piped").take(OUTPUT_BYTES).read_to_end(&mut bytes).await;
    bytes
}

fn failure(said: &str) -> Error {
    const NO_ENTRY: [&str; 7] = [
        "Authentication failed",
        "could not read Username",
        "could not read Password",
        "Permission denied (",
        "Host key verification failed",
        "Repository not found",
        "returned error: 403",
    ];
    let shown: String = text::one_line(said.trim()).chars().take(400).collect();
    if NO_ENTRY.iter().any(|sign| said.contains(sign)) {
        Error::GitAuth(shown)
    } else if said.contains("returned error: 30") {
        Error::Git("the address redirects. Give the repository's own URL, which usually ends in .git.".into())
    } else {
        Error::Git(shown)
    }
}
