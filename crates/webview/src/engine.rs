//! Which partitions and views exist, the warm spare among them.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    os::unix::net::UnixStream,
    rc::Rc,
    sync::Arc,
    time::Duration,
};

use alcove_host::{Death, PAGE_HANG_LIMIT, Page, PageId};
use gtk::glib;

use crate::{ffi::ContentFilter, heap, partition::Partition, stage, standby, view::View, watchdog::Watchdog};

/// Long enough that a spare's start slows neither an agent's handshake nor the call that took the last one.
const SPARE_DELAY: Duration = Duration::from_millis(100);
/// Lets what a page stored last reach its network process, and a page that is only reloading come back.
const RELEASE_DELAY: Duration = Duration::from_secs(1);

pub struct Engine {
    /// Or why no view may be opened.
    filter: Result<ContentFilter, String>,
    partitions: RefCell<HashMap<String, Partition>>,
    views: RefCell<HashMap<PageId, Rc<View>>>,
    /// A fresh partition with a blank logic view. It serves one plugin and is never reused.
    spare: RefCell<Option<(Partition, Rc<View>)>>,
    wants_spare: Cell<bool>,
    watchdog: Watchdog,
}

impl Engine {
    pub fn new(filter: Result<ContentFilter, String>) -> Self {
        Self {
            filter,
            partitions: RefCell::default(),
            views: RefCell::default(),
            spare: RefCell::default(),
            wants_spare: Cell::default(),
            watchdog: Watchdog::default(),
        }
    }

    pub fn view(&self, id: PageId) -> Option<Rc<View>> {
        self.views.borrow().get(&id).cloned()
    }

    pub fn views(&self) -> Vec<Rc<View>> {
        self.views.borrow().values().cloned().collect()
    }

    pub fn open(self: &Rc<Self>, page: Arc<Page>, line: Option<UnixStream>) {
        let filter = match &self.filter {
            Ok(filter) => filter,
            Err(fault) => return page.died(Death::NotOpened(fault.clone())),
        };
        self.end_faulty_partitions();
        let is_logic = page.bridge().is_some();
        let mut warm_view = None;
        let mut partitions = self.partitions.borrow_mut();
        let partition = partitions.entry(page.partition()).or_insert_with(|| {
            let spare = if is_logic { self.spare.take() } else { None };
            let (partition, view) = spare.unzip();
            warm_view = view;
            let partition = partition.unwrap_or_else(|| Partition::new(Rc::downgrade(self)));
            partition.use_proxy(page.proxy());
            partition
        });
        let warm_view = warm_view.or_else(|| standby::take(partition.context(), is_logic));
        let view = warm_view.unwrap_or_else(|| View::new(partition, filter, is_logic));
        partition.note_page(page.id());
        drop(partitions);

        if !is_logic && !stage::add(view.widget()) {
            view.close();
            return page.died(Death::NotOpened("The window has closed.".to_owned()));
        }
        self.views.borrow_mut().insert(page.id(), view.clone());
        standby::prepare(self, &page);
        view.load(page, line);
        self.watchdog.watch(self);
        self.replenish_spare();
    }

    /// The view that is standing by in this partition, or else a new one.
    pub fn blank_view(&self, partition: &str, with_bridge: bool) -> Option<Rc<View>> {
        let partitions = self.partitions.borrow();
        let (partition, filter) = (partitions.get(partition)?, self.filter.as_ref().ok()?);
        standby::take(partition.context(), with_bridge)
            .or_else(|| Some(View::new(partition, filter, with_bridge)).inspect(|view| view.warm_up()))
    }

    pub fn close(self: &Rc<Self>, id: PageId) {
        let Some(view) = self.views.borrow_mut().remove(&id) else { return };
        // A plugin that crashed or is being written will soon be back.
        let is_at_rest = |page: &Arc<Page>| {
            view.is_alive() && page.bridge().is_some() && page.under_development().is_none()
        };
        if let Some(page) = view.page().filter(is_at_rest) {
            glib::spawn_future_local(self.clone().release_if_empty(page.partition(), page.url().to_owned()));
        }
        view.close();
    }

    /// A partition with no page and no data is only a process, and would keep its plugin from using the spare.
    async fn release_if_empty(self: Rc<Self>, key: String, url: String) -> Option<()> {
        let last_page = || self.partitions.borrow().get(&key).map(Partition::last_page);
        let has_page =
            || self.views().iter().any(|view| view.page().is_some_and(|page| page.partition() == key));
        let before = last_page();
        let is_unused = || last_page() == before && !has_page();
        glib::timeout_future(RELEASE_DELAY).await;
        heap::give_back();
        is_unused().then_some(())?;
        // WebKit's own list of stored data leaves out every origin of our scheme.
        let witness = View::new(self.partitions.borrow().get(&key)?, self.filter.as_ref().ok()?, false);
        let is_empty = glib::future_with_timeout(PAGE_HANG_LIMIT, witness.finds_nothing_stored(&url)).await;
        witness.close();
        (is_empty.ok()? && is_unused()).then(|| self.erase_partition(&key))
    }

    pub fn erase_partition(&self, key: &str) {
        self.partitions.borrow_mut().remove(key);
        heap::give_back();
    }

    /// Of each partition that has a page open.
    pub fn memory(&self) -> HashMap<String, u64> {
        let (partitions, mut memory) = (self.partitions.borrow(), HashMap::new());
        for view in self.views() {
            let Some(page) = view.page() else { continue };
            let storage = |key: &String| partitions.get(key).and_then(Partition::private_memory).unwrap_or(0);
            *memory.entry(page.partition()).or_insert_with_key(storage) += view.private_memory().unwrap_or(0);
        }
        memory
    }

    /// Stops the pages of each plugin whose storage is too large or lost. Its next page starts with none.
    pub fn end_faulty_partitions(&self) {
        let faults: Vec<_> = (self.partitions.borrow().iter())
            .filter_map(|(key, partition)| Some((key.clone(), partition.fault()?)))
            .collect();
        for (key, death) in faults {
            for view in self.views() {
                if view.page().is_some_and(|page| page.partition() == key) {
                    view.kill(death.clone());
                }
            }
            self.erase_partition(&key);
        }
        let is_dead =
            |(partition, view): &mut (Partition, Rc<View>)| partition.fault().is_some() || !view.is_alive();
        let dead_spare = self.spare.borrow_mut().take_if(is_dead);
        if let Some((_, view)) = dead_spare {
            view.close();
        }
    }

    pub fn keep_spare(self: &Rc<Self>, keep: bool) {
        self.wants_spare.set(keep);
        if keep {
            self.replenish_spare();
        } else if let Some((_, view)) = self.spare.take() {
            view.close();
        }
    }

    fn replenish_spare(self: &Rc<Self>) {
        let engine = self.clone();
        glib::timeout_add_local_once(SPARE_DELAY, move || {
            if let Ok(filter) = &engine.filter
                && engine.wants_spare.get()
                && engine.spare.borrow().is_none()
            {
                let partition = Partition::new(Rc::downgrade(&engine));
                let view = View::new(&partition, filter, true);
                view.warm_up();
                engine.spare.replace(Some((partition, view)));
            }
        });
    }
}
