package oauth

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"postmq/core"
)

// documentLifetime is how long a fetched metadata document is believed.
const documentLifetime = time.Hour

func isDocumentURL(clientID string) bool { return strings.HasPrefix(clientID, "https://") }

// fetchClient reads a Client ID Metadata Document: a client whose id is a URL
// describes itself there, and need not register.
func (o *OAuth) fetchClient(ctx context.Context, id string) (Client, error) {
	refuse := func(why string) (Client, error) {
		return Client{}, InvalidClient.Errorf("The client's metadata document at %s %s.", core.Quote(id), why)
	}
	uri, err := parseRedirect(id)
	if err != nil || strings.Trim(uri.Path, "/") == "" || path.Clean(uri.Path) != strings.TrimSuffix(uri.Path, "/") {
		return refuse("needs an https URL with a plain path")
	}
	body, ok := o.download(ctx, uri)
	if !ok {
		// One wording for every cause, so that the answer maps nobody's network.
		return refuse("could not be fetched; it must be public, small, and served with status 200 and no redirect")
	}
	metadata, err := parseMetadata(body)
	switch {
	case err != nil:
		return refuse("is not valid: " + strings.TrimSuffix(err.Error(), "."))
	case metadata.ClientID != id:
		return refuse("names another client_id")
	case metadata.AuthMethod != "" && metadata.AuthMethod != authNone && !slices.Contains(metadata.AuthMethods, authNone):
		return refuse("does not allow the token_endpoint_auth_method none, the only one supported for such clients")
	}
	client := metadata.client(o.core.Now())
	return client, o.storeClient(ctx, client)
}

func (o *OAuth) download(ctx context.Context, uri *url.URL) ([]byte, bool) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, uri.String(), nil)
	if err != nil {
		return nil, false
	}
	request.Header.Set("Accept", "application/json")
	response, err := o.documents.Do(request)
	if err != nil {
		o.core.Log.InfoContext(ctx, "could not fetch a client's metadata document", "error", core.Excerpt(err.Error()))
		return nil, false
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, MaxMetadataBytes+1))
	return body, err == nil && response.StatusCode == http.StatusOK && len(body) <= MaxMetadataBytes
}
