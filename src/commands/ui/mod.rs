//! `poddiag ui`: the answer as a page.
//!
//! `follow_cluster` or `follow_stored` keeps a `Picture` fresh. `visit` lets a request in through the `PageGate`, and
//! `routes` hands the part of the picture that this person may see to `pages`.

mod excerpt;
mod follow_cluster;
mod follow_stored;
mod gate;
mod pages;
mod picture;
mod rights;
mod routes;
mod visit;

use std::{io::IsTerminal, net::SocketAddr, path::PathBuf, sync::Arc};

use kube::Client;
use tokio::{net::TcpListener, sync::watch};

use self::{
    gate::{LoginFlags, PageGate},
    picture::Picture,
    rights::Rights,
};
use super::{
    Connection, connection::Reach, explain, print, prometheus::PrometheusFlags, say, signals::StopSignals, snapshot,
    target::TargetFlags,
};
use crate::{
    error::Error,
    prometheus::{Limits, Prometheus},
};

#[derive(clap::Args, Debug)]
#[command(after_help = "Examples:
  poddiag ui
  poddiag ui -n shop --prometheus service/monitoring/prometheus:9090
  poddiag ui -f must-gather.tar.gz")]
pub struct UiFlags {
    /// Show a log, describe text, objects or a bundle, as explain -f does
    #[arg(short, long, value_name = "FILE", conflicts_with = "behind_proxy")]
    filename: Vec<PathBuf>,
    /// Where to serve it. It must be a loopback address, and port 0 takes any that is free
    #[arg(long, default_value = "127.0.0.1:7137", value_name = "ADDR", value_parser = parse_loopback)]
    listen: SocketAddr,
    /// Only print the address
    #[arg(long)]
    no_open: bool,
    #[command(flatten)]
    login: LoginFlags,
    #[command(flatten)]
    prometheus: PrometheusFlags,
}

fn parse_loopback(text: &str) -> Result<SocketAddr, &'static str> {
    let address = text.parse().ok().filter(|address: &SocketAddr| address.ip().is_loopback());
    address.ok_or("expected a loopback address such as 127.0.0.1:7137. To share the page, turn on the chart's ui")
}

/// What the handlers share.
struct App {
    gate: PageGate,
    origin: PictureOrigin,
    /// What is shown, in a few words.
    title: String,
    picture: watch::Receiver<Arc<Picture>>,
    home: String,
}

/// Where the picture comes from.
enum PictureOrigin {
    /// The user's own view of a cluster. No namespace stands for all.
    Cluster {
        client: Client,
        namespace: Option<String>,
        prometheus: Option<Prometheus>,
    },
    Stored(Rights),
    Files,
}

impl UiFlags {
    pub async fn execute(self, connection: &Connection) -> Result<(), Error> {
        let listener = TcpListener::bind(self.listen).await.map_err(|error| Error::Listen(self.listen, error))?;
        let (publish, picture) = watch::channel(Arc::new(Picture::default()));
        let (gate, home) = (PageGate::new(&self.login)?, &connection.operator_namespace);
        let start = |origin, title| self.start(listener, App { gate, origin, title, picture, home: home.clone() });

        if !self.filename.is_empty() {
            publish.send_replace(self.read_files(connection).await?.into());
            let mut stop = start(PictureOrigin::Files, "Files".into())?;
            stop.next().await;
            return Ok(());
        }
        let connection = &connection.with_its_context_named();
        let (client, of_the_context) = connection.client().await?;
        if self.login.behind_proxy.is_some() {
            let mut stop = start(PictureOrigin::Stored(Rights::new(client.clone())), self.login.cluster_name.clone())?;
            tokio::select! {
                () = follow_stored::run(&client, &connection.namespace, publish) => {}
                () = stop.next() => {}
            }
            return Ok(());
        }
        let Reach { namespace, is_narrowed } = connection.widest_namespace(&client, of_the_context).await?;
        let follower = follow_cluster::ClusterFollower {
            client: client.clone(),
            namespace: namespace.clone(),
            is_narrowed,
            prometheus: self.prometheus.connect(Some(&client), Limits::FOR_A_DIAGNOSIS)?,
            flags: connection.flags(),
            publish,
        };
        let context = connection.context.as_deref().unwrap_or("This cluster");
        let title = format!(
            "{context}, {}",
            namespace.as_ref().map_or("all namespaces".into(), |it| format!("namespace {it}"))
        );
        let prometheus = self.prometheus.connect(Some(&client), Limits::FOR_A_REPORT)?;
        let mut stop = start(PictureOrigin::Cluster { client, namespace, prometheus }, title)?;
        tokio::select! {
            () = follower.run(home) => {}
            () = stop.next() => {}
        }
        Ok(())
    }

    async fn read_files(&self, connection: &Connection) -> Result<Picture, Error> {
        let mut snapshot = snapshot::read_files(&self.filename, None, &connection.operator_namespace)?;
        let selection = snapshot.narrow(TargetFlags::default().selection(connection, None)?)?;
        let cluster = if self.prometheus.needs_a_cluster() { Some(connection.client().await?.0) } else { None };
        snapshot.look_back_with(self.prometheus.connect(cluster.as_ref(), Limits::FOR_A_DIAGNOSIS)?);
        let answer = explain::explain(&mut snapshot, &selection).await?;
        Ok(Picture::of(answer, &mut snapshot).await)
    }

    /// The server has a thread of its own, so that it answers while the picture is worked out.
    fn start(&self, listener: TcpListener, app: App) -> Result<StopSignals, Error> {
        let (address, stop) = (listener.local_addr().map_err(Error::Server)?, StopSignals::catch()?);
        let entry = |token: &str| format!("http://{address}/?token={token}");
        let (printed, to_open) = app.gate.tokens().map(|(lasting, once)| (entry(lasting), entry(once))).unzip();
        super::http::serve_on_its_own_thread(listener, routes::all(app.into())).map_err(Error::Server)?;

        print(&format!("{}\n", printed.unwrap_or(format!("http://{address}/"))))?;
        if let Some(entry) = to_open.filter(|_| std::io::stdout().is_terminal()) {
            say("the page is at that address, until you press Ctrl-C. Whoever has the address sees what you see.");
            if !self.no_open && open::that_detached(entry).is_err() {
                say("found no browser to start, so open the address yourself.");
            }
        }
        Ok(stop)
    }
}
