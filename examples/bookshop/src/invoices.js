import { readFile } from 'node:fs/promises';
import { join } from 'node:path';

/** The invoice that a customer asked for by name, as in /invoices?name=1042.txt. */
export function readInvoice(folder, name) {
  return readFile(join(folder, name), 'utf8');
}

export function invoiceHeading(customer) {
  return `<h1>Invoice for ${customer.name}</h1>`;
}
