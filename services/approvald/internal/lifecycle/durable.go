package lifecycle

import (
	"encoding/json"
	"fmt"

	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/policy"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// sealGrantSubject returns what a durable request needs in the ledger for an allow-always after a restart.
// It is encrypted because it has the session key as the requester wrote it.
func (s *Service) sealGrantSubject(d *draft) ([]byte, error) {
	if !d.Record.Durable || d.GrantSubject == nil {
		return nil, nil
	}
	plain, err := json.Marshal(d.GrantSubject)
	return s.Key.Seal(plain, "grant subject", d.Record.ID), err
}

func (s *Service) loadGrantSubject(q ledger.Querier, id string) (*policy.GrantSubject, error) {
	sealed, err := store.GrantSubject(q, id)
	if len(sealed) == 0 {
		return nil, err
	}
	plain, err := s.Key.Open(sealed, "grant subject", id)
	if err != nil {
		return nil, fmt.Errorf("the durable request %s is damaged: %w", id, err)
	}
	var subject policy.GrantSubject
	return &subject, json.Unmarshal(plain, &subject)
}
