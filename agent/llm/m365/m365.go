// Package m365 is the provider for Microsoft 365 Copilot: Microsoft Graph's chat API, behind the OAuth device code flow.
package m365

import (
	"context"
	"errors"
	"net/http"

	"stoker/agent/llm"
	"stoker/agent/llm/providers"
	"stoker/agent/llm/wire"
)

// Name is the provider's name.
const Name = "m365"

// Entry returns the provider, which uses the account's token.
func (a Account) Entry() providers.Entry {
	return providers.Entry{
		Name: Name, URL: "https://graph.microsoft.com/beta", Model: "copilot", Wire: "graph", NoTools: true,
		Format: a.send, SignedIn: a.SignedIn,
		Token: func(ctx context.Context) (string, error) { return a.token(ctx, "") },
	}
}

// send tries once more with a new token, as the server may end one before its time.
func (a Account) send(ctx context.Context, to wire.Endpoint, req wire.Request, onDelta func(llm.Delta)) (llm.Reply, error) {
	reply, err := wire.Graph(ctx, to, req, onDelta)
	if failure, ok := errors.AsType[*wire.Error](err); ok && failure.Status == http.StatusUnauthorized {
		if to.Key, err = a.token(ctx, to.Key); err == nil {
			reply, err = wire.Graph(ctx, to, req, onDelta)
		}
	}
	if failure, ok := errors.AsType[*wire.Error](err); ok && failure.Status == http.StatusForbidden {
		failure.Message += " (the account needs a Microsoft 365 Copilot licence, and the app an administrator's consent)"
	}
	return reply, err
}
