//! `alcove market serve`, which needs no host.

use std::{env, fs, net::SocketAddr, path::PathBuf};

use alcove_api::Failure;
use alcove_market::serve::{Server, Settings};
use clap::Args;
use serde_json::json;

use crate::{
    input,
    output::{Format, Result, note, usage},
};

const TOKEN_VARIABLE: &str = "ALCOVE_MARKET_TOKEN";

#[derive(Args)]
pub struct Serve {
    /// The folder that holds the packages
    folder: PathBuf,
    /// The address and port to listen on
    #[arg(long, default_value = "127.0.0.1:8443", value_name = "ADDRESS")]
    listen: SocketAddr,
    /// The server's certificate chain, as PEM
    #[arg(long, value_name = "FILE")]
    cert: PathBuf,
    /// The certificate's private key, as PEM
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    /// The file that holds the token which clients must send [default: $ALCOVE_MARKET_TOKEN]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
}

pub async fn run(Serve { folder, listen, cert, key, token_file }: Serve, format: Format) -> Result {
    let token = match token_file {
        Some(file) => input::decode(
            &fs::read(&file).map_err(|cause| usage(format!("Cannot read {file:?}: {cause}.")))?,
        )?,
        None => env::var(TOKEN_VARIABLE)
            .map_err(|_| usage(format!("Give a token, in {TOKEN_VARIABLE} or with --token-file.")))?,
    };
    let token = token.trim().to_owned();
    let settings =
        Settings { folder, address: listen, certificate: cert, key, token, warn: |text| note(text) };
    let server = Server::bind(settings).await.map_err(Failure::invalid)?;
    let (url, plugins) = (format!("https://{}", server.address()), server.plugin_count());
    format.print(
        &json!({ "ok": true, "url": url, "plugins": plugins }),
        format!("Serving at {url}. Plugins: {plugins}."),
    )?;
    match server.run().await {}
}
