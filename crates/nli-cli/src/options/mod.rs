//! Groups of flags that several commands take.

mod bert;
mod corpus;
mod method;
mod policy;
mod protocol;
mod setting;

pub use bert::{BertOptions, DeviceOptions};
pub use corpus::CorpusOptions;
pub use method::MethodOptions;
pub use policy::PolicyOptions;
pub use protocol::ProtocolOptions;
pub use setting::Setting;
