package signin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/approvald/approvald/internal/config"
)

// Proof is what the provider has vouched for in one sign-in. Only Verify makes one.
type Proof struct {
	provider *Provider
	ticket   ticket
	subject  string
	// address is verified, and in lower case.
	address string
	groups  []string
}

// claims is the body of an ID token or of userinfo.
type claims map[string]any

// hasAddress reports whether the claims say both what the address is and whether it is verified.
// The two must come from one source, or one address could be vouched for by the word about another.
func (c claims) hasAddress() bool { return c["email"] != nil && c["email_verified"] != nil }

// find reads a name with dots as a path, such as realm_access.roles, unless a claim has that very name.
func (c claims) find(name string) any {
	outer, rest, _ := strings.Cut(name, ".")
	if inner, nested := c[outer].(map[string]any); nested && c[name] == nil {
		return claims(inner).find(rest)
	}
	return c[name]
}

// groupNames leaves out what cannot be the name of a configured group.
func groupNames(claim any) (names []string) {
	items, isList := claim.([]any)
	if !isList {
		items = []any{claim}
	}
	for _, item := range items {
		text, _ := item.(string)
		if name, err := config.GroupName(text); err == nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// redeem trades a code for the provider's word on who has signed in.
func (p *Provider) redeem(ctx context.Context, t ticket, code string, now func() time.Time) (*Proof, error) {
	known, err := p.endpoints(ctx)
	if err != nil {
		return nil, err
	}
	tokens, err := known.exchange(ctx, code, t.verifier)
	if err != nil {
		return nil, err
	}
	subject, said, err := known.verify(ctx, tokens, t.nonce, now)
	if err != nil {
		return nil, because(failed("the provider's ID token is not valid for this sign-in", "Sign in again. If it stays so, approvald's log says why."), err)
	}
	groups := said.find(p.GroupsClaim)
	if known.UserInfoEndpoint() != "" && (!said.hasAddress() || p.GroupsClaim != "" && groups == nil) {
		more, err := known.userInfo(ctx, tokens, subject)
		if err != nil {
			return nil, unavailable(err)
		}
		if !said.hasAddress() {
			said = more
		}
		if groups == nil {
			groups = more.find(p.GroupsClaim)
		}
	}
	// Some providers send the flag as a string.
	if verified := said["email_verified"]; verified != true && verified != "true" {
		return nil, failed("the provider has no verified e-mail address for this account", "Verify your address with the provider, then sign in again.")
	}
	written, _ := said["email"].(string)
	address, err := config.EmailAddress(written)
	if err != nil {
		return nil, failed("this account's e-mail address cannot be a name in approvald", "Ask an admin for an invite code instead.")
	}
	proof := &Proof{provider: p, ticket: t, subject: subject, address: address}
	if p.GroupsClaim != "" {
		proof.groups = groupNames(groups)
	}
	return proof, nil
}

func (e *endpoints) verify(ctx context.Context, tokens *oauth2.Token, nonce string, now func() time.Time) (subject string, said claims, _ error) {
	raw, _ := tokens.Extra("id_token").(string)
	token, err := e.Verifier(&oidc.Config{ClientID: e.client.ClientID, Now: now}).Verify(ctx, raw)
	if err != nil {
		return "", nil, err
	}
	if err := token.Claims(&said); err != nil {
		return "", nil, err
	}
	switch party := said["azp"]; {
	case token.Nonce != nonce:
		return "", nil, errors.New("its nonce is another sign-in's")
	case party != e.client.ClientID && (party != nil || len(token.Audience) > 1):
		return "", nil, errors.New("it was issued to another client")
	case token.Subject == "" || len(token.Subject) > 255:
		return "", nil, errors.New("its subject is empty or too long")
	}
	return token.Subject, said, nil
}

func (e *endpoints) userInfo(ctx context.Context, tokens *oauth2.Token, subject string) (said claims, _ error) {
	info, err := e.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
	if err != nil {
		// The error may quote the answer, and that the access token.
		return nil, fmt.Errorf("userinfo: %s", strings.ReplaceAll(err.Error(), tokens.AccessToken, "…"))
	}
	if info.Subject != subject {
		return nil, errors.New("userinfo is about another subject than the ID token")
	}
	err = info.Claims(&said)
	return said, err
}
