/* This is a generated file, edit the .stub.php file instead.
 * Stub hash: df0b95260c988808a6b8b35c35f91ed8a11ebc46 */

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_Memlease_refuse_unknown_class, 0, 1, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO(0, name, IS_STRING, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_INFO_EX(arginfo_class_Memlease_Client___construct, 0, 0, 1)
	ZEND_ARG_TYPE_MASK(0, servers, MAY_BE_ARRAY|MAY_BE_STRING, NULL)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, options, IS_ARRAY, 0, "[]")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Memlease_Client_getOrFill, 0, 3, IS_MIXED, 0)
	ZEND_ARG_TYPE_INFO(0, key, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, ttl, IS_LONG, 0)
	ZEND_ARG_TYPE_INFO(0, loader, IS_CALLABLE, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Memlease_Client_getOrFillMany, 0, 3, IS_ARRAY, 0)
	ZEND_ARG_TYPE_INFO(0, keys, IS_ARRAY, 0)
	ZEND_ARG_TYPE_INFO(0, ttl, IS_LONG, 0)
	ZEND_ARG_TYPE_INFO(0, loader, IS_CALLABLE, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_OBJ_INFO_EX(arginfo_class_Memlease_Client_lease, 0, 1, Memlease\\Lease, 0)
	ZEND_ARG_TYPE_INFO(0, key, IS_STRING, 0)
ZEND_END_ARG_INFO()

#define arginfo_class_Memlease_Client_refresh arginfo_class_Memlease_Client_lease

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Memlease_Client_invalidate, 0, 1, _IS_BOOL, 0)
	ZEND_ARG_TYPE_MASK(0, keys, MAY_BE_ARRAY|MAY_BE_STRING, NULL)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Memlease_Client_get, 0, 1, IS_MIXED, 0)
	ZEND_ARG_TYPE_INFO(0, key, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, default, IS_MIXED, 0, "null")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Memlease_Client_getMany, 0, 1, IS_ARRAY, 0)
	ZEND_ARG_TYPE_INFO(0, keys, IS_ARRAY, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Memlease_Client_gets, 0, 1, IS_ARRAY, 1)
	ZEND_ARG_TYPE_INFO(0, key, IS_STRING, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Memlease_Client_set, 0, 2, _IS_BOOL, 0)
	ZEND_ARG_TYPE_INFO(0, key, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, value, IS_MIXED, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, ttl, IS_LONG, 0, "0")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Memlease_Client_setMany, 0, 1, _IS_BOOL, 0)
	ZEND_ARG_TYPE_INFO(0, values, IS_ARRAY, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, ttl, IS_LONG, 0, "0")
ZEND_END_ARG_INFO()

#define arginfo_class_Memlease_Client_add arginfo_class_Memlease_Client_set

#define arginfo_class_Memlease_Client_replace arginfo_class_Memlease_Client_set

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Memlease_Client_cas, 0, 3, _IS_BOOL, 0)
	ZEND_ARG_TYPE_INFO(0, key, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, value, IS_MIXED, 0)
	ZEND_ARG_TYPE_INFO(0, cas, IS_LONG, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, ttl, IS_LONG, 0, "0")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_MASK_EX(arginfo_class_Memlease_Client_increment, 0, 1, MAY_BE_LONG|MAY_BE_FALSE)
	ZEND_ARG_TYPE_INFO(0, key, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, by, IS_LONG, 0, "1")
ZEND_END_ARG_INFO()

#define arginfo_class_Memlease_Client_decrement arginfo_class_Memlease_Client_increment

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Memlease_Client_touch, 0, 2, _IS_BOOL, 0)
	ZEND_ARG_TYPE_INFO(0, key, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, ttl, IS_LONG, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Memlease_Client_delete, 0, 1, _IS_BOOL, 0)
	ZEND_ARG_TYPE_INFO(0, key, IS_STRING, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Memlease_Client_deletePrefix, 0, 1, _IS_BOOL, 0)
	ZEND_ARG_TYPE_INFO(0, prefix, IS_STRING, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Memlease_Client_flush, 0, 0, _IS_BOOL, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Memlease_Client_lastError, 0, 0, IS_STRING, 1)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_INFO_EX(arginfo_class_Memlease_Lease___construct, 0, 0, 0)
ZEND_END_ARG_INFO()

#define arginfo_class_Memlease_Lease_isHit arginfo_class_Memlease_Client_flush

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Memlease_Lease_get, 0, 0, IS_MIXED, 0)
ZEND_END_ARG_INFO()

#define arginfo_class_Memlease_Lease_needsPrimary arginfo_class_Memlease_Client_flush

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Memlease_Lease_fill, 0, 1, _IS_BOOL, 0)
	ZEND_ARG_TYPE_INFO(0, value, IS_MIXED, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, ttl, IS_LONG, 0, "0")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_class_Memlease_Lease_release, 0, 0, IS_VOID, 0)
ZEND_END_ARG_INFO()


ZEND_FUNCTION(Memlease_refuse_unknown_class);
ZEND_METHOD(Memlease_Client, __construct);
ZEND_METHOD(Memlease_Client, getOrFill);
ZEND_METHOD(Memlease_Client, getOrFillMany);
ZEND_METHOD(Memlease_Client, lease);
ZEND_METHOD(Memlease_Client, refresh);
ZEND_METHOD(Memlease_Client, invalidate);
ZEND_METHOD(Memlease_Client, get);
ZEND_METHOD(Memlease_Client, getMany);
ZEND_METHOD(Memlease_Client, gets);
ZEND_METHOD(Memlease_Client, set);
ZEND_METHOD(Memlease_Client, setMany);
ZEND_METHOD(Memlease_Client, add);
ZEND_METHOD(Memlease_Client, replace);
ZEND_METHOD(Memlease_Client, cas);
ZEND_METHOD(Memlease_Client, increment);
ZEND_METHOD(Memlease_Client, decrement);
ZEND_METHOD(Memlease_Client, touch);
ZEND_METHOD(Memlease_Client, delete);
ZEND_METHOD(Memlease_Client, deletePrefix);
ZEND_METHOD(Memlease_Client, flush);
ZEND_METHOD(Memlease_Client, lastError);
ZEND_METHOD(Memlease_Lease, __construct);
ZEND_METHOD(Memlease_Lease, isHit);
ZEND_METHOD(Memlease_Lease, get);
ZEND_METHOD(Memlease_Lease, needsPrimary);
ZEND_METHOD(Memlease_Lease, fill);
ZEND_METHOD(Memlease_Lease, release);


static const zend_function_entry ext_functions[] = {
	ZEND_NS_FALIAS("Memlease", refuse_unknown_class, Memlease_refuse_unknown_class, arginfo_Memlease_refuse_unknown_class)
	ZEND_FE_END
};


static const zend_function_entry class_Memlease_Client_methods[] = {
	ZEND_ME(Memlease_Client, __construct, arginfo_class_Memlease_Client___construct, ZEND_ACC_PUBLIC)
	ZEND_ME(Memlease_Client, getOrFill, arginfo_class_Memlease_Client_getOrFill, ZEND_ACC_PUBLIC)
	ZEND_ME(Memlease_Client, getOrFillMany, arginfo_class_Memlease_Client_getOrFillMany, ZEND_ACC_PUBLIC)
	ZEND_ME(Memlease_Client, lease, arginfo_class_Memlease_Client_lease, ZEND_ACC_PUBLIC)
	ZEND_ME(Memlease_Client, refresh, arginfo_class_Memlease_Client_refresh, ZEND_ACC_PUBLIC)
	ZEND_ME(Memlease_Client, invalidate, arginfo_class_Memlease_Client_invalidate, ZEND_ACC_PUBLIC)
	ZEND_ME(Memlease_Client, get, arginfo_class_Memlease_Client_get, ZEND_ACC_PUBLIC)
	ZEND_ME(Memlease_Client, getMany, arginfo_class_Memlease_Client_getMany, ZEND_ACC_PUBLIC)
	ZEND_ME(Memlease_Client, gets, arginfo_class_Memlease_Client_gets, ZEND_ACC_PUBLIC)
	ZEND_ME(Memlease_Client, set, arginfo_class_Memlease_Client_set, ZEND_ACC_PUBLIC)
	ZEND_ME(Memlease_Client, setMany, arginfo_class_Memlease_Client_setMany, ZEND_ACC_PUBLIC)
	ZEND_ME(Memlease_Client, add, arginfo_class_Memlease_Client_add, ZEND_ACC_PUBLIC)
	ZEND_ME(Memlease_Client, replace, arginfo_class_Memlease_Client_replace, ZEND_ACC_PUBLIC)
	ZEND_ME(Memlease_Client, cas, arginfo_class_Memlease_Client_cas, ZEND_ACC_PUBLIC)
	ZEND_ME(Memlease_Client, increment, arginfo_class_Memlease_Client_increment, ZEND_ACC_PUBLIC)
	ZEND_ME(Memlease_Client, decrement, arginfo_class_Memlease_Client_decrement, ZEND_ACC_PUBLIC)
	ZEND_ME(Memlease_Client, touch, arginfo_class_Memlease_Client_touch, ZEND_ACC_PUBLIC)
	ZEND_ME(Memlease_Client, delete, arginfo_class_Memlease_Client_delete, ZEND_ACC_PUBLIC)
	ZEND_ME(Memlease_Client, deletePrefix, arginfo_class_Memlease_Client_deletePrefix, ZEND_ACC_PUBLIC)
	ZEND_ME(Memlease_Client, flush, arginfo_class_Memlease_Client_flush, ZEND_ACC_PUBLIC)
	ZEND_ME(Memlease_Client, lastError, arginfo_class_Memlease_Client_lastError, ZEND_ACC_PUBLIC)
	ZEND_FE_END
};


static const zend_function_entry class_Memlease_Lease_methods[] = {
	ZEND_ME(Memlease_Lease, __construct, arginfo_class_Memlease_Lease___construct, ZEND_ACC_PRIVATE)
	ZEND_ME(Memlease_Lease, isHit, arginfo_class_Memlease_Lease_isHit, ZEND_ACC_PUBLIC)
	ZEND_ME(Memlease_Lease, get, arginfo_class_Memlease_Lease_get, ZEND_ACC_PUBLIC)
	ZEND_ME(Memlease_Lease, needsPrimary, arginfo_class_Memlease_Lease_needsPrimary, ZEND_ACC_PUBLIC)
	ZEND_ME(Memlease_Lease, fill, arginfo_class_Memlease_Lease_fill, ZEND_ACC_PUBLIC)
	ZEND_ME(Memlease_Lease, release, arginfo_class_Memlease_Lease_release, ZEND_ACC_PUBLIC)
	ZEND_FE_END
};

static zend_class_entry *register_class_Memlease_Client(void)
{
	zend_class_entry ce, *class_entry;

	INIT_NS_CLASS_ENTRY(ce, "Memlease", "Client", class_Memlease_Client_methods);
	class_entry = zend_register_internal_class_ex(&ce, NULL);
	class_entry->ce_flags |= ZEND_ACC_FINAL|ZEND_ACC_NO_DYNAMIC_PROPERTIES|ZEND_ACC_NOT_SERIALIZABLE;

	return class_entry;
}

static zend_class_entry *register_class_Memlease_Lease(void)
{
	zend_class_entry ce, *class_entry;

	INIT_NS_CLASS_ENTRY(ce, "Memlease", "Lease", class_Memlease_Lease_methods);
	class_entry = zend_register_internal_class_ex(&ce, NULL);
	class_entry->ce_flags |= ZEND_ACC_FINAL|ZEND_ACC_NO_DYNAMIC_PROPERTIES|ZEND_ACC_NOT_SERIALIZABLE;

	zval property_value_default_value;
	ZVAL_NULL(&property_value_default_value);
	zend_string *property_value_name = zend_string_init("value", sizeof("value") - 1, 1);
	zend_declare_typed_property(class_entry, property_value_name, &property_value_default_value, ZEND_ACC_PRIVATE, NULL, (zend_type) ZEND_TYPE_INIT_MASK(MAY_BE_ANY));
	zend_string_release(property_value_name);

	return class_entry;
}
