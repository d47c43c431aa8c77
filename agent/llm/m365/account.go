package m365

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"stoker/agent/config"
	"stoker/agent/store"
)

// The chat API demands all of these permissions. offline_access brings the refresh token.
const scopes = "offline_access Sites.Read.All Mail.Read People.Read.All OnlineMeetingTranscript.Read.All Chat.Read ChannelMessage.Read.All ExternalItem.Read.All"

// An Account is the user's sign-in, which all their stokers share.
type Account struct{ file store.File[signIn] }

// A signIn names where its tokens came from, so that no later setting can send the refresh token elsewhere.
type signIn struct {
	ClientID string        `json:"client_id"`
	Service  string        `json:"service"`
	Token    *oauth2.Token `json:"token"`
}

// Open returns the account that is kept in a state folder. It reads nothing yet.
func Open(stateDir string) Account {
	// The permission check treats a file of this name as a secret.
	return Account{store.File[signIn]{Path: filepath.Join(stateDir, Name, "credentials.json"), Version: 1}}
}

func (s signIn) oauth(ctx context.Context) (context.Context, *oauth2.Config) {
	client := &http.Client{Timeout: time.Minute, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return context.WithValue(ctx, oauth2.HTTPClient, client), &oauth2.Config{
		ClientID: s.ClientID, Scopes: strings.Fields(scopes),
		Endpoint: oauth2.Endpoint{DeviceAuthURL: s.Service + "/devicecode", TokenURL: s.Service + "/token", AuthStyle: oauth2.AuthStyleInParams},
	}
}

// SignIn has show tell the user where to enter a code, and waits until they have. A failure keeps the earlier sign-in.
func (a Account) SignIn(ctx context.Context, app config.M365, show func(address, code string)) error {
	s := signIn{ClientID: app.ClientID, Service: strings.TrimSuffix(app.Authority, "/") + "/" + url.PathEscape(app.Tenant) + "/oauth2/v2.0"}
	ctx, oauth := s.oauth(ctx)
	device, err := oauth.DeviceAuth(ctx)
	if err != nil {
		return fmt.Errorf("the sign-in could not start: %s\nCheck the app's id and --tenant, and that the app allows public client flows", reason(err))
	}
	show(device.VerificationURI, device.UserCode)
	s.Token, err = oauth.DeviceAccessToken(ctx, device)
	if ctx.Err() != nil {
		return ctx.Err()
	} else if errors.Is(err, context.DeadlineExceeded) {
		return errors.New("the sign-in was not finished in time; /login gives a new code")
	} else if err != nil {
		return fmt.Errorf("the sign-in failed: %s\n/login gives a new code", reason(err))
	}
	return a.file.Save(s)
}

// SignOut deletes the tokens.
func (a Account) SignOut() error {
	if err := os.Remove(a.file.Path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// SignedIn reports whether there are tokens, without asking whether they still work.
func (a Account) SignedIn() bool {
	s, _ := a.file.Load() // a request reports a file that cannot be read
	return s.Token != nil
}

// token returns an access token that has not expired, and is not the one that was refused.
func (a Account) token(ctx context.Context, refused string) (string, error) {
	usable := func(s signIn) bool { return s.Token.Valid() && s.Token.AccessToken != refused }
	s, err := a.file.Load()
	if err == nil && !usable(s) {
		// Under the lock, one process refreshes for all.
		err = a.file.Update(func(stored *signIn) (err error) {
			if !usable(*stored) {
				err = stored.refresh(ctx)
			}
			s = *stored
			return err
		})
	}
	if err != nil {
		return "", err
	}
	return s.Token.AccessToken, nil
}

func (s *signIn) refresh(ctx context.Context) (err error) {
	if s.Token == nil || s.Token.RefreshToken == "" {
		return errors.New("you are not signed in to Microsoft 365: run /login")
	}
	ctx, oauth := s.oauth(ctx)
	secret := s.Token.RefreshToken
	if s.Token, err = oauth.TokenSource(ctx, &oauth2.Token{RefreshToken: secret}).Token(); err != nil {
		return fmt.Errorf("the sign-in to Microsoft 365 could not be renewed: %s\nTry again, or sign in afresh with /login", strings.ReplaceAll(reason(err), secret, "[key]"))
	}
	return nil
}

// reason returns the service's own words, without its trace ids.
func reason(err error) string {
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return err.Error()
	}
	words, _, _ := strings.Cut(refusal.ErrorDescription, "Trace ID:")
	return cmp.Or(strings.TrimSpace(words), refusal.ErrorCode, refusal.Response.Status)
}
