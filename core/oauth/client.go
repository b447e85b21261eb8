package oauth

import (
	"context"
	"crypto/hmac"
	"database/sql"
	"errors"
	"strings"

	"github.com/lib/pq"

	"postmq/core"
)

// Client is a program that asks for access. All that it says of itself is unverified.
type Client struct {
	ID           string         `db:"client_id"`
	Name         string         `db:"name"`
	RedirectURIs pq.StringArray `db:"redirect_uris"`
	GrantTypes   pq.StringArray `db:"grant_types"`
	SecretHash   []byte         `db:"secret_hash"`
	ReadAt       core.Time      `db:"read_at"`
}

// PublishedAt returns the host that vouches for the client by serving its
// metadata document, or "" for one that simply registered.
func (c Client) PublishedAt() string {
	if !isDocumentURL(c.ID) {
		return ""
	}
	return Destination(c.ID)
}

var errUnknownClient = InvalidClient.Errorf("This server does not know that client_id. " +
	"Remove the server from the client and add it again, so that it registers afresh.")

func (o *OAuth) storedClient(ctx context.Context, id string) (client Client, err error) {
	if len(id) > maxURILength || strings.ContainsFunc(id, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return client, errUnknownClient
	}
	err = o.core.DB.GetContext(ctx, &client, `SELECT `+core.Columns[Client]("c", "")+` FROM oauth_clients c WHERE client_id = $1`, id)
	if errors.Is(err, sql.ErrNoRows) {
		return client, errUnknownClient
	}
	return client, err
}

// findClient is storedClient, but fetches a metadata document that is missing or old.
func (o *OAuth) findClient(ctx context.Context, id string) (Client, error) {
	if o.NoDocuments && isDocumentURL(id) {
		return Client{}, InvalidClient.Errorf("This server does not fetch metadata documents. The client must register at %s/oauth/register.", o.Issuer())
	}
	client, err := o.storedClient(ctx, id)
	stale := errors.Is(err, errUnknownClient) || err == nil && o.core.Now().Sub(client.ReadAt.Std()) >= documentLifetime
	if stale && isDocumentURL(id) {
		return o.fetchClient(ctx, id)
	}
	return client, err
}

func (o *OAuth) storeClient(ctx context.Context, c Client) error {
	_, err := o.core.DB.ExecContext(ctx, `
		INSERT INTO oauth_clients (client_id, secret_hash, name, redirect_uris, grant_types, read_at)
		VALUES ($1, $2, $3, coalesce($4, '{}'::text[]), $5, $6)
		ON CONFLICT (client_id) DO UPDATE
		SET name = excluded.name, redirect_uris = excluded.redirect_uris, grant_types = excluded.grant_types, read_at = excluded.read_at`,
		c.ID, c.SecretHash, c.Name, c.RedirectURIs, c.GrantTypes, c.ReadAt)
	return err
}

// ClientProof is how a request names its client. A public client has no secret.
type ClientProof struct {
	ID, Secret string
}

func (o *OAuth) checkSecret(client Client, proof ClientProof) error {
	if client.SecretHash != nil && !hmac.Equal(client.SecretHash, o.hash(proof.Secret)) {
		return InvalidClient.Errorf("The client_secret is missing or wrong.")
	}
	return nil
}

func (o *OAuth) authenticateClient(ctx context.Context, proof ClientProof) (Client, error) {
	if proof.ID == "" {
		return Client{}, InvalidClient.Errorf("client_id is required.")
	}
	client, err := o.storedClient(ctx, proof.ID)
	if err != nil {
		return client, err
	}
	return client, o.checkSecret(client, proof)
}
