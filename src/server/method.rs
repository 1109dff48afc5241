//! The RPCs of `TranslatorService`, as the layers know them.

pub const SERVICE_NAME: &str = "vtranslate.v1.TranslatorService";

/// One RPC.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Method {
    TranslateObject,
    BatchTranslateObjects,
    TranslateName,
    GetTenant,
    ComputePdbBudget,
    CheckScheduling,
}

impl Method {
    pub const ALL: [Self; 6] = [
        Self::TranslateObject,
        Self::BatchTranslateObjects,
        Self::TranslateName,
        Self::GetTenant,
        Self::ComputePdbBudget,
        Self::CheckScheduling,
    ];

    /// The RPC at an HTTP path, unless that belongs to another service.
    pub fn at(path: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|method| method.path() == path)
    }

    pub fn path(self) -> &'static str {
        match self {
            Self::TranslateObject => "/vtranslate.v1.TranslatorService/TranslateObject",
            Self::BatchTranslateObjects => "/vtranslate.v1.TranslatorService/BatchTranslateObjects",
            Self::TranslateName => "/vtranslate.v1.TranslatorService/TranslateName",
            Self::GetTenant => "/vtranslate.v1.TranslatorService/GetTenant",
            Self::ComputePdbBudget => "/vtranslate.v1.TranslatorService/ComputePdbBudget",
            Self::CheckScheduling => "/vtranslate.v1.TranslatorService/CheckScheduling",
        }
    }

    pub fn name(self) -> &'static str {
        self.path().rsplit('/').next().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use prost::Message;
    use prost_types::FileDescriptorSet;

    use super::*;
    use crate::server::proto::DESCRIPTORS;

    #[test]
    fn every_rpc_of_the_api_passes_through_the_layers() {
        let files = FileDescriptorSet::decode(DESCRIPTORS).unwrap().file;
        let rpcs: Vec<_> = files.iter().flat_map(|file| &file.service).flat_map(|service| &service.method).collect();
        assert_eq!(rpcs.len(), Method::ALL.len());
        for rpc in rpcs {
            let method = Method::at(&format!("/{SERVICE_NAME}/{}", rpc.name()));
            assert_eq!(method.map(Method::name), Some(rpc.name()));
        }
    }
}
