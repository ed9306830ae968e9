//! Takes every call through the same steps: check the caller, forward it if its target is elsewhere, or handle it.

use serde::Deserialize;
use serde_json::{Value, json};
use zentry_wire::methods::{CallerCheck, Method, Reach, Timing};
use zentry_wire::{Error, Request};

use super::remote::{self, Replies};
use super::{Call, Handle};

/// A feature implements this for each of its methods' params. The router does not compile while one is missing.
pub trait Handler: Method + Sized {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<Self::Result, Error>;

    /// Asked when the target is on another machine. That one sees only ssh, so what the caller may do is decided here.
    fn route_remote(&self, _handle: &Handle, _call: &Call) -> Result<Route, Error> {
        Ok(Route::Forward)
    }
}

pub enum Route {
    Forward,
    Here,
}

pub enum Answer<T> {
    Here(T),
    Forwarded(Replies),
}

impl Handle {
    /// The only way for one feature to use another. A `target` on another machine works as it does on the socket.
    pub async fn call<M: Handler>(&self, call: &Call, params: M) -> Result<M::Result, Error> {
        match serve(self, call, params.request(), params).await? {
            Answer::Here(result) => Ok(result),
            Answer::Forwarded(replies) => replies.result().await,
        }
    }

    /// For a handler that was asked about another machine's target, and has more to do than forward it.
    pub async fn forward<M: Method>(&self, call: &Call, params: M) -> Result<M::Result, Error> {
        forward::<M>(self, call, params.request()).result().await
    }

    /// As [`Self::call`], for a request in the socket's form.
    pub async fn call_json(&self, call: &Call, written: Value) -> Result<Value, Error> {
        let request = Request::deserialize(&written).map_err(super::failed)?;
        match route(self, call, written, request).await? {
            Answer::Here(result) => Ok(result),
            Answer::Forwarded(replies) => replies.result().await,
        }
    }
}

/// `written` is the request as its caller wrote it, which is how it crosses to another machine.
async fn serve<M: Handler>(
    handle: &Handle,
    call: &Call,
    written: Value,
    params: M,
) -> Result<Answer<M::Result>, Error> {
    let policy = M::POLICY;
    if call.person.is_none() && matches!(policy.timing, Timing::Brief | Timing::Waits) {
        handle.sessions_read().await;
    }
    let call = call.checked(handle, policy.caller).await?;
    if policy.reach == Reach::Forwarded
        && remote::has_remote_target(handle, &written).await
        && let Route::Forward = params.route_remote(handle, &call)?
    {
        return Ok(Answer::Forwarded(forward::<M>(handle, &call, written)));
    }
    // Boxed, so that a connection's task is not as large as the largest handler.
    Box::pin(params.handle(handle, &call)).await.map(Answer::Here)
}

fn forward<M: Method>(handle: &Handle, call: &Call, mut written: Value) -> Replies {
    if M::POLICY.caller == CallerCheck::Admitted && call.person.is_none() {
        written["params"]["agentName"] = json!(call.caller.label);
    }
    remote::forward(handle, written, call.is_person)
}

async fn serve_json<M: Handler>(
    handle: &Handle,
    call: &Call,
    written: Value,
    params: M,
) -> Result<Answer<Value>, Error> {
    Ok(match serve(handle, call, written, params).await? {
        Answer::Here(result) => Answer::Here(json!(result)),
        Answer::Forwarded(replies) => Answer::Forwarded(replies),
    })
}

macro_rules! router {
    ($($section:ident { $($name:literal $variant:ident($params:ty) -> $result:ty: $($policy:ident),*;)* })*) => {
        pub async fn route(handle: &Handle, call: &Call, written: Value, request: Request) -> Result<Answer<Value>, Error> {
            match request {
                $($(Request::$variant(params) => serve_json(handle, call, written, params).await,)*)*
            }
        }
    };
}

zentry_wire::method_table!(router);
