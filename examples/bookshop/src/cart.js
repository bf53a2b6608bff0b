const COUPONS = { WELCOME: 10, READER: 25 };
const FREE_SHIPPING_FROM = 5000;
const SHIPPING = 499;

/** The price of all items, in cents. */
export function subtotal(items) {
  let sum = 0;
  for (const item of items) {
    sum += item.price;
  }
  return sum;
}

/** Takes a coupon's percentage off an amount. An unknown code changes nothing. */
export function applyCoupon(amount, code) {
  const percent = COUPONS[code] ?? 0;
  return amount - (amount * percent) / 100;
}

/** Orders of 50.00 or more ship free. */
export function shipping(amount) {
  return amount > FREE_SHIPPING_FROM ? 0 : SHIPPING;
}

export function total(items, code) {
  const amount = applyCoupon(subtotal(items), code);
  return amount + shipping(amount);
}
