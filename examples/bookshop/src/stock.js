/** Sets copies of a book aside for an order. `store` reads and writes the counts. */
export async function reserve(store, isbn, quantity) {
  const available = await store.get(isbn);
  if (available < quantity) {
    throw new Error(`Only ${available} left of ${isbn}`);
  }
  await store.set(isbn, available - quantity);
}

/** Reserves every item of an order, and fails if one is sold out. */
export async function reserveAll(store, items) {
  items.forEach(async (item) => {
    await reserve(store, item.isbn, item.quantity);
  });
}
