//! What a sandbox shows of the disk. Everything keeps its own path, so paths mean the same on both sides.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fs, io,
    path::{Path, PathBuf},
};

use crate::{Access, Event, Mount, Setup, Spec};

const SYSTEM: &[&str] = &[
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/nix/store",
    "/home/linuxbrew/.linuxbrew/Cellar",
    "/home/linuxbrew/.linuxbrew/lib",
    "/home/linuxbrew/.linuxbrew/opt",
    "/etc/alternatives",
    "/etc/fonts",
    "/etc/group",
    "/etc/hosts",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/etc/nsswitch.conf",
    "/etc/os-release",
    "/etc/passwd",
    "/etc/ssl/certs",
];
const KERNEL: &[&str] = &["/dev", "/proc", "/sys"];

#[derive(Debug, Clone, PartialEq)]
enum Layer {
    Bind(Access),
    Link(PathBuf),
    /// The worker's own folder: the only kind in which it may connect to Unix sockets.
    Home,
    Temp,
    Devices,
    Processes,
    HiddenFolder,
    HiddenFile,
}

/// Sorted by path, which is the order to mount in: each layer goes over those that contain it.
#[derive(Debug, Default)]
pub(crate) struct View {
    layers: BTreeMap<PathBuf, Layer>,
    grants: Vec<Mount>,
    hidden: Vec<PathBuf>,
}

impl View {
    /// The system and the support files.
    pub fn bare(setup: &Setup) -> Self {
        let mut view = Self::default();
        for path in SYSTEM.iter().map(Path::new).filter(|path| path.exists()) {
            let link = path.canonicalize().ok().filter(|real| real != path && real.starts_with("/usr"));
            view.layers.insert(path.into(), link.map_or(Layer::Bind(Access::Read), Layer::Link));
        }
        let own = [
            ("/dev", Layer::Devices),
            ("/dev/shm", Layer::Temp),
            ("/proc", Layer::Processes),
            ("/tmp", Layer::Temp),
        ];
        view.layers.extend(own.map(|(path, layer)| (path.into(), layer)));
        view.layers.insert(setup.folder.clone(), Layer::Bind(Access::Read));
        view
    }

    pub fn of(setup: &Setup, spec: &Spec, mounts: &[Mount], tell: impl Fn(Event)) -> io::Result<Self> {
        let hidden: Vec<_> = setup.hidden.iter().flat_map(|path| path.canonicalize()).collect();
        let mut view = Self::bare(setup);
        // A folder comes before what is in it, and writing before reading, so that covered grants drop out.
        let mut mounts = mounts.to_vec();
        mounts.sort_by(|a, b| a.path.cmp(&b.path).then(b.access.cmp(&a.access)));
        for mount in mounts {
            match objection(&mount.path, &hidden) {
                Some(why) => tell(Event::MountSkipped { path: mount.path, why }),
                None => view.grant(mount),
            }
        }
        let mut node = spec.node.installation(setup.real_home().as_deref());
        node.sort();
        for path in node.into_iter().filter(|path| path.exists()) {
            if !view.is_bound(&path) {
                view.layers.insert(path, Layer::Bind(Access::Read));
            }
        }
        for path in hidden {
            let layer = if path.is_dir() { Layer::HiddenFolder } else { Layer::HiddenFile };
            view.hide(path, layer);
        }
        for folder in [&spec.home].into_iter().chain(&spec.downloads) {
            fs::create_dir_all(folder)?;
        }
        for folder in [&spec.content].into_iter().chain(&spec.downloads) {
            view.layers.insert(folder.canonicalize()?, Layer::Bind(Access::Read));
        }
        view.layers.insert(spec.home.canonicalize()?, Layer::Home);
        view.pin_ancestors();
        Ok(view)
    }

    fn grant(&mut self, mount: Mount) {
        if self.grants.iter().any(|granted| granted.covers(&mount)) {
            return;
        }
        // The real folder has these links already, and bubblewrap would fail to make them again.
        self.layers.retain(|path, _| {
            !(path.starts_with(&mount.path) && SYSTEM.iter().any(|own| path == Path::new(own)))
        });
        self.layers.insert(mount.path.clone(), Layer::Bind(mount.access));
        self.grants.push(mount);
    }

    fn hide(&mut self, path: PathBuf, layer: Layer) {
        if self.is_bound(&path) {
            self.layers.insert(path.clone(), layer);
        }
        self.hidden.push(path);
    }

    /// A mount point cannot be renamed. Otherwise a worker could move a hidden folder's parent aside, and find
    /// the folder uncovered at its next start.
    fn pin_ancestors(&mut self) {
        let ancestors = self.layers.keys().flat_map(|path| path.ancestors().skip(1));
        let writable = ancestors.filter(|path| self.layer_at(path) == Some(&Layer::Bind(Access::Write)));
        let pins: Vec<_> = writable.map(|path| (path.to_owned(), Layer::Bind(Access::Write))).collect();
        self.layers.extend(pins);
    }

    fn layer_at(&self, path: &Path) -> Option<&Layer> {
        path.ancestors().find_map(|ancestor| self.layers.get(ancestor))
    }

    fn is_bound(&self, path: &Path) -> bool {
        matches!(self.layer_at(path), Some(Layer::Bind(_)))
    }

    pub fn has_grants(&self) -> bool {
        !self.grants.is_empty()
    }

    /// Whether this access is lacking, and could be granted.
    pub fn withholds(&self, path: &Path, access: Access) -> bool {
        let is_granted = self.grants.iter().any(|grant| path.starts_with(&grant.path));
        match self.layer_at(path) {
            _ if is_closed(path, &self.hidden) => false,
            None | Some(Layer::Temp) => true,
            Some(Layer::Bind(held)) => is_granted && *held < access,
            Some(_) => false,
        }
    }

    pub fn bwrap_arguments(&self, temp_bytes: u64) -> Vec<OsString> {
        // The keeper is process 1 and ends with the host, so `--die-with-parent` is not needed.
        let isolation =
            "--unshare-all --unshare-user --cap-drop ALL --new-session --as-pid-1 --hostname alcove";
        let mut arguments: Vec<OsString> = isolation.split(' ').map(Into::into).collect();
        let size = temp_bytes.to_string();
        for (path, layer) in &self.layers {
            arguments.extend(match layer {
                Layer::Bind(Access::Read) => vec!["--ro-bind".into(), path.into()],
                Layer::Bind(Access::Write) | Layer::Home => vec!["--bind".into(), path.into()],
                Layer::Link(target) => vec!["--symlink".into(), target.into()],
                Layer::Temp => vec!["--size".into(), (&size).into(), "--tmpfs".into()],
                Layer::Devices => vec!["--dev".into()],
                Layer::Processes => vec!["--proc".into()],
                Layer::HiddenFolder => vec!["--tmpfs".into()],
                Layer::HiddenFile => vec!["--ro-bind".into(), "/dev/null".into()],
            });
            arguments.push(path.into());
        }
        // These are memory with no bound. They are closed last, once the mount points in them are made.
        let unbounded =
            self.layers.iter().filter(|(_, layer)| matches!(layer, Layer::HiddenFolder | Layer::Devices));
        for path in unbounded.map(|(path, _)| path.as_path()).chain([Path::new("/")]) {
            arguments.extend(["--remount-ro".into(), path.into()]);
        }
        arguments.extend(["--chdir".into(), "/tmp".into()]);
        arguments
    }

    /// The same view as Landlock rules, in the keeper's words. A rule holds for all that is below its path.
    pub fn keeper_arguments(&self) -> Vec<OsString> {
        let rule = |(path, layer): (&PathBuf, &Layer)| {
            let holds_grant = self.grants.iter().any(|grant| grant.path.starts_with(path));
            let kind = match layer {
                Layer::Home | Layer::Temp if !holds_grant => "--sockets",
                Layer::Home | Layer::Temp | Layer::Devices | Layer::Bind(Access::Write) => "--write",
                Layer::Bind(Access::Read) | Layer::Processes => "--read",
                Layer::Link(_) | Layer::HiddenFolder | Layer::HiddenFile => return None,
            };
            Some([kind.into(), path.into()])
        };
        self.layers.iter().filter_map(rule).flatten().collect()
    }
}

fn is_closed(path: &Path, hidden: &[PathBuf]) -> bool {
    let mut closed = hidden.iter().map(PathBuf::as_path).chain(KERNEL.iter().map(Path::new));
    path.parent().is_none() || closed.any(|closed| path.starts_with(closed))
}

fn objection(path: &Path, hidden: &[PathBuf]) -> Option<&'static str> {
    match path.canonicalize() {
        Err(_) => Some("It does not exist."),
        Ok(real) if real != path => Some("It is reached through a link. Grant the real path."),
        Ok(_) if is_closed(path, hidden) => Some("No sandbox can show it."),
        Ok(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn view(grants: &[(&str, Access)]) -> View {
        let mut view = View::default();
        view.layers.extend([("/usr".into(), Layer::Bind(Access::Read)), ("/tmp".into(), Layer::Temp)]);
        grants.iter().for_each(|&(path, access)| view.grant(Mount { path: path.into(), access }));
        view.hide("/me/data/state".into(), Layer::HiddenFolder);
        view.layers.insert("/me/data/state/home".into(), Layer::Home);
        view.pin_ancestors();
        view
    }

    fn words(arguments: Vec<OsString>) -> String {
        arguments.join(" ".as_ref()).into_string().unwrap()
    }

    #[test]
    fn grants_become_mounts_and_rules() {
        let home = "--bind /me/data/state/home /me/data/state/home";
        let system = "--size 9 --tmpfs /tmp --ro-bind /usr /usr";
        let cases: [(&[_], _, _); 3] = [
            (&[], format!("{home} {system}"), "--sockets /me/data/state/home --sockets /tmp --read /usr"),
            (
                &[("/me", Access::Write), ("/me/notes", Access::Read)],
                format!(
                    "--bind /me /me --bind /me/data /me/data --tmpfs /me/data/state {home} {system} \
                     --remount-ro /me/data/state"
                ),
                "--write /me --write /me/data --sockets /me/data/state/home --sockets /tmp --read /usr",
            ),
            (
                &[("/tmp/a", Access::Read)],
                format!("{home} --size 9 --tmpfs /tmp --ro-bind /tmp/a /tmp/a --ro-bind /usr /usr"),
                "--sockets /me/data/state/home --write /tmp --read /tmp/a --read /usr",
            ),
        ];
        for (grants, mounts, rules) in cases {
            let expected = format!(
                "--unshare-all --unshare-user --cap-drop ALL --new-session --as-pid-1 --hostname alcove \
                 {mounts} --remount-ro / --chdir /tmp"
            );
            assert_eq!(words(view(grants).bwrap_arguments(9)), expected);
            assert_eq!(words(view(grants).keeper_arguments()), rules);
        }
    }

    #[test]
    fn only_what_a_grant_could_add_is_withheld() {
        let view = view(&[("/me", Access::Read)]);
        for (path, access, withheld) in [
            ("/srv/a", Access::Read, true),
            ("/me/a", Access::Write, true),
            ("/me/a", Access::Read, false),
            ("/me/data/state/receipts", Access::Read, false),
            ("/me/data/state/home/a", Access::Write, false),
            ("/usr/a", Access::Write, false),
            ("/sys/a", Access::Read, false),
        ] {
            assert_eq!(view.withholds(Path::new(path), access), withheld, "{path}");
        }
    }
}
