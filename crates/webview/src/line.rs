//! The socket on which a logic page and the host talk, which is the page's whole identity.
//!
//! WebKit's own messages would cross three more threads each way, GTK's among them, where a flood would hold up
//! the window. The other end is `extension/lib.rs`. Each string ends in NUL, which JSON cannot hold: a frame is
//! one string, and a delivery is its kind, its id and its JSON.

use std::{
    collections::HashMap,
    io::{self, IoSlice},
    os::unix::net,
    sync::Arc,
};

use alcove_contract::bridge::MAX_MESSAGE_LENGTH;
use alcove_host::{Death, Delivery, Page, PageId};
use gtk::gio;
use parking_lot::Mutex;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{
        UnixStream,
        unix::{ReadHalf, WriteHalf},
    },
    sync::mpsc,
};
use webkit2gtk::{UserMessage, WebView, WebViewExt};

use crate::libraries::extension_folder;

/// A UTF-16 unit takes three bytes at most.
const FRAME_BYTES: u64 = 3 * MAX_MESSAGE_LENGTH as u64 + 1;

#[derive(Default)]
pub struct Lines(Mutex<HashMap<PageId, mpsc::UnboundedSender<Delivery>>>);

impl Lines {
    /// Serves the page until it ends. Returns the end that goes to its web process.
    pub fn open(&self, page: &Arc<Page>) -> io::Result<net::UnixStream> {
        let (near, far) = net::UnixStream::pair()?;
        near.set_nonblocking(true)?;
        let (sender, deliveries) = mpsc::unbounded_channel();
        self.0.lock().insert(page.id(), sender);
        let served = page.clone();
        page.spawn(async move {
            let mut socket = UnixStream::from_std(near)?;
            let (input, output) = socket.split();
            // A broken socket is a dead process, which WebKit reports.
            tokio::try_join!(receive(input, &served), send(output, deliveries))
        });
        Ok(far)
    }

    pub fn deliver(&self, id: PageId, delivery: Delivery) {
        if let Some(line) = self.0.lock().get(&id) {
            _ = line.send(delivery);
        }
    }

    pub fn close(&self, id: PageId) {
        self.0.lock().remove(&id);
    }
}

/// Call when the process asks whether to load the page. Later the document would come first. Sooner, a view that
/// is closed while its process starts would be kept for good by the unsent message.
pub fn hand_over(far: net::UnixStream, view: &WebView, page: Arc<Page>) {
    let message = UserMessage::with_fd_list("line", None, Some(&gio::UnixFDList::from_array([far])));
    view.send_message_to_page(&message, gio::Cancellable::NONE, move |reply| {
        if reply.is_err_and(|error| error.matches(webkit2gtk::UserMessageError::Message)) {
            let folder = extension_folder();
            let why = format!("Alcove must be able to write a library in {}, and load it.", folder.display());
            page.died(Death::NotOpened(why));
        }
    });
}

async fn receive(input: ReadHalf<'_>, page: &Arc<Page>) -> io::Result<()> {
    let mut input = BufReader::with_capacity(64 << 10, input);
    loop {
        let mut frame = Vec::new();
        (&mut input).take(FRAME_BYTES).read_until(0, &mut frame).await?;
        if frame.pop() != Some(0) {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        if let Some((bridge, frame)) = page.bridge().zip(simdutf8::basic::from_utf8(&frame).ok()) {
            bridge.receive(frame);
        }
        // One read can hold thousands of frames, and other pages have their turn between them.
        if !input.buffer().is_empty() {
            tokio::task::yield_now().await;
        }
    }
}

async fn send(
    mut output: WriteHalf<'_>,
    mut deliveries: mpsc::UnboundedReceiver<Delivery>,
) -> io::Result<()> {
    while let Some(delivery) = deliveries.recv().await {
        let (head, json) = match &delivery {
            Delivery::Message(json) => ("message\0\0".to_owned(), json),
            Delivery::Resolve(id, json) => (format!("resolve\0{id}\0"), json),
            Delivery::Reject(id, json) => (format!("reject\0{id}\0"), json),
        };
        let mut parts = &mut [head.as_bytes(), json.as_bytes(), b"\0"].map(IoSlice::new)[..];
        while !parts.is_empty() {
            let written = output.write_vectored(parts).await?;
            IoSlice::advance_slices(&mut parts, written);
        }
    }
    Ok(())
}
