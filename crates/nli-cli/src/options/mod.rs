//! Groups of flags that several commands take.

mod corpus;
mod method;
mod policy;
mod protocol;

pub use corpus::CorpusOptions;
pub use method::MethodOptions;
pub use policy::PolicyOptions;
pub use protocol::ProtocolOptions;
