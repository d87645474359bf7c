package main

import (
	"errors"
	"fmt"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/metrics"
	"github.com/tombola-p2p/tombola/cmd/tombola/internal/web"
	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/crypto/identity/token"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/catalog"
	"github.com/tombola-p2p/tombola/game/chess"
	"github.com/tombola-p2p/tombola/node"
	"github.com/tombola-p2p/tombola/node/store"
)

// errorHints maps errors of the lower layers, which name no flag or command,
// to their fix on the command line. The first matching row applies.
var errorHints = []struct {
	matches func(error) bool
	hint    string
}{
	{matchError(identity.ErrAuthorityInList), "to admit all the cards that it issued, use --roots"},
	{matchError(identity.ErrEmptyList), "add certificates, or fingerprints as `tombola card show` prints them"},
	{matchError(identity.ErrSHA1Fingerprint), "get it from `tombola card show` or `openssl x509 -fingerprint -sha256`"},
	{matchError(identity.ErrPrivateKey), "give only the certificate, as `tombola card export` prints it"},
	{matchError(identity.ErrNotAuthority), "give its issuer's, or list cards with --admit"},
	{matchError(identity.ErrTrustTooLarge), "leave some out, or list cards with --admit"},
	{matchError(token.ErrNoMatch), "copy a URI from `tombola card list`"},
	{matchError(token.ErrAmbiguous), "give the URI of one, from `tombola card list`"},
	{matchError(token.ErrPINInURI), "type the PIN when asked, or set " + pinVariable},
	{hasErrorType[*game.NickError], "choose another with --nick"},
	{matchError(game.ErrRemoved), "to come back, run `tombola join` again, and the opener must then admit you"},
	{matchError(game.ErrCardSeated), "use another card or --home"},
	{matchError(game.ErrNoWitnessSeat), "join without --witness"},
	{matchError(game.ErrWitnessNotListed), "ask the opener to add it to --callers"},
	{matchError(store.ErrHomeInUse), "stop it, or give this one its own with --home"},
	{hasErrorType[*store.HomeError], "choose another with --home"},
	{matchError(catalog.ErrNoTicketHolder), "add --play, or host guests with --web and no --auto"},
	{matchError(catalog.ErrWitnessesNotListed), "give it with --callers"},
	{matchError(catalog.ErrFileTypeMismatch), "audit any others one at a time"},
	{matchError(game.ErrDifferentTables), "audit each table's files on their own"},
	{matchError(node.ErrHomeNotWritable), "make room, or choose another with --home"},
	{matchError(node.ErrInvalidTableCode), "`tombola tables` lists them"},
	{matchError(node.ErrHomeHasSeat), "take it back with `tombola join`, or watch from another --home"},
	{matchError(node.ErrCallerNotAllowed), "it is not in your --callers list"},
	{matchError(node.ErrTableUnreachable), "run `tombola watch` on a machine that reaches both, or try `tombola doctor`"},
	{hasErrorType[*node.ReplacedError], "join it by its name"},
	{matchError(node.ErrTableOver), "`tombola watch` shows how it went"},
	{hasErrorType[*node.NotFoundError], "check the name, add --private if the table is, or try `tombola doctor`"},
	{hasErrorType[*node.StoredProtocolError], "open or join a new table with --new, or finish this one with the earlier release; `tombola history` still exports it"},
	{matchError(chess.ErrGameEvicted), "`tombola history` writes its settlement"},
	{matchError(web.ErrOperatorListen), "give --web a free address such as 127.0.0.1:8080"},
	{matchError(web.ErrGuestListen), "give --guests a free address such as 0.0.0.0:8081"},
	{matchError(web.ErrInvalidGuestURL), "write --guest-url as http://192.168.1.20:8081/"},
	{matchError(metrics.ErrListen), "give a free address such as 127.0.0.1:9100"},
}

// addHint returns err wrapped with its hint from errorHints, or err itself if
// it has none.
func addHint(err error) error {
	for _, row := range errorHints {
		if row.matches(err) {
			return fmt.Errorf("%w; %s", err, row.hint)
		}
	}
	return err
}

// matchError returns a predicate that reports whether an error wraps target.
func matchError(target error) func(error) bool {
	return func(err error) bool { return errors.Is(err, target) }
}

// hasErrorType reports whether err wraps an error of type E.
func hasErrorType[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
