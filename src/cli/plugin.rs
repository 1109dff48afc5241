//! `vtranslate plugin`.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::{
    files, options,
    outcome::{Failure, Outcome},
    service,
    terminal::{self, Format, Level, say},
};
use crate::{
    flows::{Runner, bound_roles, host_rules},
    tenant::{TenantId, is_dns_label},
    yaml,
};

pub const EXAMPLES: &str = "\
Examples:
  kubectl -n vtranslate get configmap vtranslate-ca -o jsonpath='{.data.ca\\.crt}' |
    vtranslate plugin values --tenant team-a/blue --image registry.example/plugin:0.2.0 --ca - > vtranslate.yaml
  vtranslate plugin roles --tenant team-a/blue --rules rules.yaml | kubectl apply -f -";

const MOUNT: &str = "/var/run/vtranslate";

#[derive(Debug, Subcommand)]
pub enum PluginCommand {
    /// Print the lines of vcluster.yaml that set the plugin up for an installed service
    Values(ValuesArgs),
    /// Print the roles for imports from other host namespaces, which no line of vcluster.yaml can give
    Roles {
        #[command(flatten)]
        of: TenantArgs,
        /// vcluster's ServiceAccount [default: vc-NAME]
        #[arg(long, value_name = "NAME")]
        service_account: Option<String>,
    },
}

#[derive(Debug, Args)]
pub struct TenantArgs {
    /// The virtual cluster: its host namespace and its name
    #[arg(long, value_name = "NAMESPACE/NAME", value_parser = options::tenant)]
    tenant: TenantId,
    /// The service's rules files or folders; can be repeated [default: the built-in rules]
    #[arg(long, value_name = "FILE")]
    rules: Vec<PathBuf>,
}

#[derive(Debug, Args)]
pub struct ValuesArgs {
    #[command(flatten)]
    of: TenantArgs,
    /// The plugin's image
    #[arg(long)]
    image: String,
    /// Where vcluster reaches the service
    #[arg(long, value_name = "HOST:PORT", value_parser = Address::parse)]
    #[arg(default_value = "vtranslate-headless.vtranslate.svc:50051")]
    address: Address,
    /// The authority of the service's certificate, in PEM, or - for standard input
    #[arg(long, value_name = "FILE", required_unless_present = "plaintext")]
    ca: Option<PathBuf>,
    /// The service has no TLS of its own, because a mesh encrypts for it
    #[arg(long, conflicts_with = "ca")]
    plaintext: bool,
    /// Change nothing, and report what would change
    #[arg(long)]
    observe: bool,
}

#[derive(Debug, Clone)]
struct Address {
    host: String,
    port: u16,
}

impl Address {
    fn parse(text: &str) -> Result<Self, &'static str> {
        let parts = text.rsplit_once(':').filter(|(host, _)| !host.is_empty() && !host.contains('/'));
        let address = parts.and_then(|(host, port)| Some(Self { host: host.into(), port: port.parse().ok()? }));
        address.ok_or("write a host, a colon and a port, like vtranslate-headless.vtranslate.svc:50051")
    }

    /// The service's namespace, where the host is a Service's name.
    fn namespace(&self) -> Option<&str> {
        let mut labels = self.host.split('.').skip(1);
        labels.next().filter(|namespace| is_dns_label(namespace) && labels.next() == Some("svc"))
    }
}

pub fn run(command: &PluginCommand) -> Result<Outcome, Failure> {
    terminal::print(&match command {
        PluginCommand::Values(args) => Format::Yaml.render(&values(args)?),
        PluginCommand::Roles { of, service_account } => {
            let account = service_account.clone().unwrap_or_else(|| format!("vc-{}", of.tenant.name()));
            terminal::documents(&bound_roles(&of.tenant, &account, of.permissions()?.elsewhere))
        }
    })?;
    Ok(Outcome::Fine)
}

/// The rules that the plugin needs on top of vcluster's own.
struct Permissions {
    in_namespace: Vec<Value>,
    in_cluster: Vec<Value>,
    elsewhere: BTreeMap<String, Vec<Value>>,
}

impl TenantArgs {
    fn permissions(&self) -> Result<Permissions, Failure> {
        let mut rules = host_rules(&*service::tenant_under(&self.rules, &self.tenant)?, Runner::Plugin);
        let [in_namespace, in_cluster] = [self.tenant.namespace(), ""].map(|it| rules.remove(it).unwrap_or_default());
        Ok(Permissions { in_namespace, in_cluster, elsewhere: rules })
    }
}

fn values(args: &ValuesArgs) -> Result<Value, Failure> {
    files::check_one_stdin(args.of.rules.iter().chain(&args.ca))?;
    let Permissions { in_namespace, in_cluster, elsewhere } = args.of.permissions()?;
    if !elsewhere.is_empty() {
        let namespaces = elsewhere.into_keys().collect::<Vec<_>>().join(", ");
        say(Level::Note, format_args!("the imports from {namespaces} also need `vtranslate plugin roles`"));
    }
    let Address { host, port } = &args.address;
    let security = match &args.ca {
        // Helm merges these lines over earlier ones, whose file would no longer be mounted.
        Some(path) => ("tls", json!({"ca": authorities(path)?, "caFile": ""})),
        None => ("plaintextToken", json!(true)),
    };
    let config =
        [("address", json!(format!("{host}:{port}"))), security, ("tokenFile", json!(format!("{MOUNT}/token")))];
    let config: Value = config.into_iter().chain([("observe", json!(args.observe))]).collect();
    let peer = args.address.namespace().map(|namespace| {
        ("to", json!([{"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}}}]))
    });
    let egress: Value = peer.into_iter().chain([("ports", json!([{"port": port, "protocol": "TCP"}]))]).collect();
    let token = json!({"serviceAccountToken": {"audience": "vtranslate", "expirationSeconds": 3600, "path": "token"}});
    let sections = [
        (
            "plugins",
            json!({"vtranslate": {
                "image": args.image,
                "config": config,
                "rbac": {"role": {"extraRules": in_namespace}, "clusterRole": {"extraRules": in_cluster}},
            }}),
        ),
        (
            "controlPlane",
            json!({"statefulSet": {"persistence": {
                "addVolumeMounts": [{"name": "vtranslate", "mountPath": MOUNT, "readOnly": true}],
                "addVolumes": [{"name": "vtranslate", "projected": {"sources": [token]}}],
            }}}),
        ),
        ("policies", json!({"networkPolicy": {"controlPlane": {"egress": [egress]}}})),
    ];
    // Without the plugin's help, vcluster's copies of budgets would block drains.
    let budgets = (!args.observe).then(|| ("sync", json!({"toHost": {"podDisruptionBudgets": {"enabled": true}}})));
    Ok(sections.into_iter().chain(budgets).collect())
}

/// The certificates of a PEM file and nothing else, since a bundle may hold a private key too.
fn authorities(path: &Path) -> Result<String, Failure> {
    let file = files::read(path)?;
    let mut blocks = pem::parse_many(&*yaml::decode(&file.bytes).text).unwrap_or_default();
    blocks.retain(|block| block.tag() == "CERTIFICATE");
    if blocks.is_empty() {
        let message = "holds no certificate in PEM; give ca.crt of the ConfigMap vtranslate-ca";
        return Err(Failure::Refused(format!("--ca: {} {message}", file.name)));
    }
    Ok(pem::encode_many_config(&blocks, pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF)))
}
