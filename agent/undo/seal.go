package undo

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/json"
	"fmt"

	"stoker/agent/store"
)

// A sealer encrypts the lines that hold a secret file's text. Its key is kept with the
// settings, so the state folder, which people back up and send with reports, gives none away.
type sealer struct {
	secret func(path string) bool
	file   store.File[sealingKey]
}

type sealingKey struct {
	Key []byte `json:"key"`
}

func (s sealer) cipher(key sealingKey) (cipher.AEAD, error) {
	block, err := aes.NewCipher(key.Key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

func (s sealer) seal(l line) (line, error) {
	if !s.secret(l.Path) {
		return l, nil
	}
	var aead cipher.AEAD
	err := s.file.Update(func(key *sealingKey) (err error) {
		if key.Key == nil {
			key.Key = make([]byte, 32)
			_, _ = rand.Read(key.Key) // it never fails
		}
		aead, err = s.cipher(*key)
		return err
	})
	if err != nil {
		return line{}, err
	}
	plain, err := json.Marshal(l)
	return line{Sealed: aead.Seal(nil, nil, plain, nil)}, err
}

func (s sealer) open(l line) (opened line, err error) {
	if l.Sealed == nil {
		return l, nil
	}
	var aead cipher.AEAD
	var plain []byte
	key, err := s.file.Load()
	if err == nil {
		aead, err = s.cipher(key)
	}
	if err == nil {
		plain, err = aead.Open(nil, nil, l.Sealed, nil)
	}
	if err != nil {
		return line{}, fmt.Errorf("it holds an edit of a secret file, whose key %s is gone or has changed", s.file.Path)
	}
	err = json.Unmarshal(plain, &opened)
	return opened, err
}
