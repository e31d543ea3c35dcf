// Package lru keeps the entries of a cache in order of use. The cache decides when to evict.
package lru

import (
	"container/list"
	"iter"
)

// A Map is ready to use as its zero value. It is not safe for concurrent use.
type Map[K comparable, V any] struct {
	order    list.List // of entry[K, V], least recently used first
	elements map[K]*list.Element
}

type entry[K comparable, V any] struct {
	key   K
	value V
}

// Put stores a value as the most recently used.
func (m *Map[K, V]) Put(key K, value V) {
	m.Remove(key)
	if m.elements == nil {
		m.elements = map[K]*list.Element{}
	}
	m.elements[key] = m.order.PushBack(entry[K, V]{key, value})
}

// Get returns a value, and makes it the most recently used.
func (m *Map[K, V]) Get(key K) (value V, found bool) {
	element := m.elements[key]
	if element == nil {
		return value, false
	}
	m.order.MoveToBack(element)
	return element.Value.(entry[K, V]).value, true
}

// Remove takes a value out, and returns it.
func (m *Map[K, V]) Remove(key K) (value V, found bool) {
	element := m.elements[key]
	if element == nil {
		return value, false
	}
	delete(m.elements, key)
	return m.order.Remove(element).(entry[K, V]).value, true
}

// Len counts the entries.
func (m *Map[K, V]) Len() int { return m.order.Len() }

// OldestFirst yields the entries from the least recently used on. The loop may remove the one that it is given.
func (m *Map[K, V]) OldestFirst() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		for element := m.order.Front(); element != nil; {
			current := element.Value.(entry[K, V])
			element = element.Next()
			if !yield(current.key, current.value) {
				return
			}
		}
	}
}
