//! Serves tools over the Model Context Protocol, to a synchronous owner.
//!
//! Invariant: nothing here knows what a tool does. Each call goes to the owner as a [`Call`], and its answer is text.

use std::io;
use std::os::unix::net::UnixStream;
use std::sync::mpsc::Sender;

use redgreen_core::{Cancel, Tool};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::oneshot;

/// The name under which clients know the server.
pub const NAME: &str = "redgreen";

pub struct Call {
    pub name: String,
    pub arguments: Value,
    /// Set when the client no longer waits.
    pub cancel: Cancel,
    answer: oneshot::Sender<Result<String, String>>,
}

impl Call {
    /// An error says what to do differently.
    pub fn answer(self, answer: Result<String, String>) {
        if self.answer.send(answer).is_err() {
            tracing::debug!("the client no longer waits for a tool's answer");
        }
    }
}

#[derive(Clone)]
pub struct Server {
    pub tools: Vec<Tool>,
    /// What a client's model is told of the tools as a whole.
    pub instructions: &'static str,
    pub calls: Sender<Call>,
}

impl Server {
    /// Returns when the client has left.
    pub fn serve_socket(self, socket: UnixStream) -> io::Result<()> {
        socket.set_nonblocking(true)?;
        self.serve_on(|| Ok(tokio::net::UnixStream::from_std(socket)?.into_split()))
    }

    /// The same on standard input and output.
    pub fn serve_stdio(self) -> io::Result<()> {
        self.serve_on(|| Ok((tokio::io::stdin(), tokio::io::stdout())))
    }

    fn serve_on<R, W>(self, open: impl FnOnce() -> io::Result<(R, W)>) -> io::Result<()>
    where
        R: AsyncRead + Send + Unpin + 'static,
        W: AsyncWrite + Send + Unpin + 'static,
    {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let ended = runtime.block_on(async {
            let running = self.serve(open()?).await.map_err(io::Error::other)?;
            running.waiting().await.map_err(io::Error::other)?;
            Ok(())
        });
        runtime.shutdown_background();
        ended
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(NAME, env!("CARGO_PKG_VERSION")))
            .with_instructions(self.instructions)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let mut tools = Vec::new();
        for tool in &self.tools {
            let schema = tool.parameters.as_object().cloned().unwrap_or_default();
            let hints = ToolAnnotations::new().read_only(true).open_world(false);
            tools.push(rmcp::model::Tool::new(tool.name, tool.description, schema).with_annotations(hints));
        }
        Ok(ListToolsResult::with_all_items(tools))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let ended = || ErrorData::internal_error("the call has ended without an answer", None);
        let (answer, answered) = oneshot::channel();
        let cancel = Cancel::default();
        let arguments = Value::Object(request.arguments.unwrap_or_default());
        let call = Call { name: request.name.into_owned(), arguments, cancel: cancel.clone(), answer };
        self.calls.send(call).map_err(|_| ended())?;
        let answer = tokio::select! {
            answer = answered => answer.map_err(|_| ended())?,
            () = context.ct.cancelled() => {
                cancel.cancel();
                return Err(ended());
            }
        };
        let result = match answer {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(text) => CallToolResult::error(vec![ContentBlock::text(text)]),
        };
        Ok(result.into())
    }
}
