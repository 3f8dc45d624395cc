//! Room on the stack for recursion whose depth the input decides.

/// The stack that a whole piece of work starts with.
pub const ROOMY_STACK: usize = 256 << 20;

/// Runs work here if `needed` bytes of stack are left, and otherwise on a fresh stack of `size` bytes.
pub fn with_stack<T>(needed: usize, size: usize, work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(needed, size, work)
}

/// Runs one level of a recursion over user input, on a fresh piece of stack if this one is nearly used up.
pub fn deep<T>(level: impl FnOnce() -> T) -> T {
    with_stack(256 << 10, 8 << 20, level)
}

/// About where the stack ends now. It grows towards lower addresses.
#[inline(always)]
pub fn stack_top() -> usize {
    let marker = std::mem::MaybeUninit::<u8>::uninit();
    marker.as_ptr().addr()
}

/// The lowest [`stack_top`] that leaves room for a few calls. It is for recursions that cannot afford [`deep`].
pub fn stack_floor() -> usize {
    stacker::remaining_stack().map_or(0, |left| stack_top().saturating_sub(left) + (64 << 10))
}
