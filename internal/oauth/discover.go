package oauth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/host/host/internal/httpclient"
)

const maxMetadataBytes = 1 << 20

// An authority is what a server says about signing in to it.
type authority struct {
	*oauthex.AuthServerMeta
	resource       string // As the server spells it, which is how its issuer compares it.
	resourceScopes []string
}

// discover finds the authorization server of an MCP server. metadataURL may be "".
func discover(ctx context.Context, web *http.Client, server *url.URL, metadataURL string) (*authority, error) {
	resource, err := findResource(ctx, web, server, metadataURL)
	if err != nil {
		return nil, fmt.Errorf("reading the server's resource metadata: %w", err)
	}
	// Before revision 2025-06-18, a server was its own issuer and could publish nothing.
	origin, published := httpclient.Origin(server), resource != nil
	if !published {
		resource = &oauthex.ProtectedResourceMetadata{Resource: origin + server.EscapedPath(), AuthorizationServers: []string{origin}}
	}
	issuer := strings.TrimSuffix(resource.AuthorizationServers[0], "/")
	meta, err := auth.GetAuthServerMetadata(ctx, issuer, web)
	switch {
	case err != nil:
	case meta != nil:
		err = vetIssuer(meta)
	case published:
		err = errors.New("it publishes none")
	default:
		meta = &oauthex.AuthServerMeta{
			Issuer:                origin,
			AuthorizationEndpoint: origin + "/authorize",
			TokenEndpoint:         origin + "/token",
			RegistrationEndpoint:  origin + "/register",
		}
	}
	if err != nil {
		return nil, fmt.Errorf("reading the metadata of the authorization server %s: %w", issuer, err)
	}
	return &authority{meta, resource.Resource, resource.ScopesSupported}, nil
}

func vetIssuer(meta *oauthex.AuthServerMeta) error {
	if !slices.Contains(meta.CodeChallengeMethodsSupported, "S256") {
		return errors.New("it does not offer PKCE with S256")
	}
	if err := requireSecure(meta.AuthorizationEndpoint); err != nil {
		return fmt.Errorf("authorization_endpoint: %w", err)
	}
	if err := requireSecure(meta.TokenEndpoint); err != nil {
		return fmt.Errorf("token_endpoint: %w", err)
	}
	return nil
}

// findResource returns the server's metadata (RFC 9728), or nil if it has none.
// The SDK's own function cannot serve: it takes only metadata that names the
// server's exact URL, and many servers name their origin.
func findResource(ctx context.Context, web *http.Client, server *url.URL, metadataURL string) (*oauthex.ProtectedResourceMetadata, error) {
	wellKnown := httpclient.Origin(server) + "/.well-known/oauth-protected-resource"
	for _, place := range slices.Compact([]string{metadataURL, wellKnown + strings.TrimSuffix(server.EscapedPath(), "/"), wellKnown}) {
		if place == "" {
			continue
		}
		resource, err := fetchResource(ctx, web, place)
		switch {
		case err != nil:
			return nil, err
		case resource == nil:
			continue
		case !covers(resource.Resource, server):
			return nil, fmt.Errorf("it describes %q, which is not this server", resource.Resource)
		case len(resource.AuthorizationServers) == 0:
			return nil, errors.New("it names no authorization server")
		}
		return resource, nil
	}
	return nil, nil
}

// fetchResource returns nil if place holds no metadata.
func fetchResource(ctx context.Context, web *http.Client, place string) (*oauthex.ProtectedResourceMetadata, error) {
	if err := requireSecure(place); err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, place, nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", "application/json")
	resp, err := web.Do(req)
	if err != nil {
		return nil, httpclient.Explain(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusInternalServerError {
		return nil, fmt.Errorf("HTTP %s", resp.Status)
	}
	// Some sites answer every path with 200 and their home page.
	var resource oauthex.ProtectedResourceMetadata
	found := resp.StatusCode == http.StatusOK &&
		json.NewDecoder(io.LimitReader(resp.Body, maxMetadataBytes)).Decode(&resource) == nil && resource.Resource != ""
	if !found {
		return nil, nil
	}
	return &resource, nil
}

// covers reports whether resource is the server or a parent of it. A token for
// any other resource would be handed to a server that it was not meant for.
func covers(resource string, server *url.URL) bool {
	u, err := url.Parse(resource)
	return err == nil && httpclient.Origin(u) == httpclient.Origin(server) &&
		strings.HasPrefix(server.Path+"/", strings.TrimSuffix(u.Path, "/")+"/")
}
